"""Keeps comment lines with the key below them.

The YAML library hangs them on the value above, so that an edit there would move or lose them.
They are taken out of the text before it is loaded, and put back after it is written.
"""

from collections.abc import Callable

from webcrawl.rules.errors import Location, RulesError
from webcrawl.rules.yaml_text import parse_yaml

_END: Location = ("", "")


def _plain(location: Location) -> Location:
    """The same whether a list of one is written as a list or as its value."""
    return (*(part for part in location[:-1] if part != 0), *location[-1:])


class Comments:
    def __init__(self, text: str) -> None:
        parsed = parse_yaml(text)
        starts = {line: _plain(at) for at, line in reversed(parsed.lines.items()) if at}
        self.above: dict[Location, list[str]] = {}
        kept, waiting = [], []
        for number, line in enumerate(text.replace("\r\n", "\n").removesuffix("\n").split("\n"), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                waiting.append(line)
                continue
            if waiting and number in starts:
                self.above[starts[number]], waiting = waiting, []
            kept += [*waiting, line]
            waiting = []
        self.above[_END] = waiting
        self.rest = "\n".join([*kept, ""])
        try:
            is_same = parse_yaml(self.rest).data == parsed.data
        except RulesError:
            is_same = False
        if not is_same:  # Those lines were inside a text.
            self.above, self.rest = {}, text

    def move(self, holder: Location, new_part: Callable[[str | int], str | int | None]) -> None:
        """Follows what happens to the keys of one mapping or list. None means that a key is removed."""
        holder, moved = _plain((*holder, ""))[:-1], {}
        for at, lines in self.above.items():
            if at[: len(holder)] != holder or len(at) == len(holder) or at == _END:
                moved[at] = lines
            elif (part := new_part(at[len(holder)])) is not None:
                moved[_plain((*holder, part, *at[len(holder) + 1 :]))] = lines
        self.above = moved

    def restore(self, text: str) -> str:
        numbers = {_plain(at): line for at, line in parse_yaml(text).lines.items()} if any(self.above.values()) else {}
        lines = [[line] for line in text.removesuffix("\n").split("\n")]
        for at, comment in self.above.items():
            if at != _END:
                while at and at not in numbers:
                    at = at[:-1]
                lines[numbers.get(at, 1) - 1][-1:-1] = comment
        return "\n".join([*(line for group in lines for line in group), *self.above.get(_END, []), ""])
