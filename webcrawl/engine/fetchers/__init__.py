"""The ways to get an answer for a URL."""
