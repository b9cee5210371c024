"""Counts and long texts, as messages give them."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(text: str, most: int) -> str:
    """To so many characters, the ellipsis included."""
    return text if len(text) <= most else text[: most - 1] + "…"
