"""Items: storing, browsing and exporting them."""
