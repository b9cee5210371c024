"""Spiders, the versions of their rules, and the editor."""
