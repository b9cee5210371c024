"""Users' regular expressions, with a time limit so that a slow one cannot stall a worker."""

import re

from webcrawl.rules.errors import ConversionError, SettingError, excerpt

MAX_SECONDS = 1
MAX_REPEATS = 100_000
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^]\\])++\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)


class Pattern:
    def __init__(self, text: str) -> None:
        import regex  # Costs 15 ms at start-up, and most rules have no pattern.

        if "{" in text and _written_out(text) > MAX_REPEATS:
            raise SettingError(f"{excerpt(text)} repeats more than the limit of {MAX_REPEATS:,} times. Use + or *.")
        try:
            self._compiled = regex.compile(text)
        except (regex.error, RecursionError, OverflowError) as error:
            raise SettingError(f"{text!r} is not a valid regular expression: {error}.") from error
        self.groups = self._compiled.groups

    def find(self, text: str, group: int = 0) -> str | None:
        try:
            match = self._compiled.search(text, timeout=MAX_SECONDS)
        except TimeoutError:
            raise self._too_slow() from None
        return match[group] if match else None

    def matches(self, text: str) -> bool:
        return self.find(text) is not None

    def matches_whole(self, text: str) -> bool:
        try:
            return self._compiled.fullmatch(text, timeout=MAX_SECONDS) is not None
        except TimeoutError:
            raise self._too_slow() from None

    def _too_slow(self) -> ConversionError:
        return ConversionError(f"The pattern {self._compiled.pattern!r} took more than {MAX_SECONDS} s. Simplify it.")


def _written_out(text: str) -> int:
    """The pattern's size with each {n} as n copies, which is how it is compiled."""
    groups, last = [0], 0
    for token in _TOKEN.finditer(text):
        if token[0] == "(":
            groups.append(0)
        elif token[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif token[1]:
            groups[-1] += last * max(0, int(token[1].lstrip("0")[:9] or 0) - 1)
        elif not token[0].isspace():
            groups[-1] += (last := 1)
        if groups[-1] > MAX_REPEATS:
            break
    return sum(groups)
