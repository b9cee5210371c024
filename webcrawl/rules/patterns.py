"""Users' regular expressions, with a time limit so that a slow one cannot stall a worker."""

from webcrawl.rules.errors import ConversionError, SettingError

MAX_SECONDS = 1


class Pattern:
    def __init__(self, text: str) -> None:
        import regex  # Costs 15 ms at start-up, and most rules have no pattern.

        try:
            self._compiled = regex.compile(text)
        except (regex.error, RecursionError, OverflowError) as error:
            raise SettingError(f"{text!r} is not a valid regular expression: {error}.") from error
        self.groups = self._compiled.groups

    def find(self, text: str, group: int = 0) -> str | None:
        try:
            match = self._compiled.search(text, timeout=MAX_SECONDS)
        except TimeoutError:
            message = f"The pattern {self._compiled.pattern!r} took more than {MAX_SECONDS} s. Simplify it."
            raise ConversionError(message) from None
        return match[group] if match else None

    def matches(self, text: str) -> bool:
        return self.find(text) is not None
