"""Runs, their shifts, pages and stored bodies, and live progress."""
