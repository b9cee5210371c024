"""Who changed or ran what."""
