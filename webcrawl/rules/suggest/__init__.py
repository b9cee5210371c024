"""Proposes rules from a page alone: its lists, their fields, and selectors for what a user points at."""
