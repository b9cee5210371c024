"""The steps that turn what a path found into a field's value."""
