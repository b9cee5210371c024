"""What concerns the API as a whole."""
