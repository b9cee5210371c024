"""The visual editor. The browser holds the rules text; each request applies one action and redraws."""
