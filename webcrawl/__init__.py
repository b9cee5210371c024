"""A self-hosted crawl platform: rules in, correct data out."""

__version__ = "0.1.0"
