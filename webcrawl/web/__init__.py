"""What every app's pages and API share."""
