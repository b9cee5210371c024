"""Paths: where in a page a value or a record is."""
