"""Errors that services raise, and that each interface words in its own way."""


class Conflict(Exception):
    """The request is well formed, but the present state does not allow it."""
