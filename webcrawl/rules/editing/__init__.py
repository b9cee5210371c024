"""What the visual editor does to a rules document, and what it shows of a page."""
