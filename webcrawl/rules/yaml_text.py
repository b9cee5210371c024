"""Reads rules text into plain data, keeping each value's line and leaving text as it was typed."""

import io
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from webcrawl.rules.errors import Location, Problem, RulesError
from webcrawl.rules.url_blocks import Folded
from webcrawl.rules.values import clean_text

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 100_000
MAX_NESTING = 40
MAX_EXPANDED_CHARACTERS = 12_000_000

_WORDS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+|(\.[0-9]+)?[eE][-+][0-9]{1,2})")
_CUT_SELECTOR = re.compile(r":?[ \t]+#[\w-].*")
_MISWRITTEN = re.compile("^[:?]|[\x85\u2028\u2029]")
_URL_LINES = re.compile(r"(?:http[!-~]++\n){2,}+")
_PATH_KEYS = ("selector", "root", "table", "path", "while")
_TOO_DEEP = f"The rules are nested more than {MAX_NESTING} levels deep."
_TOO_MANY = f"The rules hold more than {MAX_VALUES:,} values."


class TypedDecimal(float):
    """A number that reads as it was typed where text is wanted: version 1.10 is not 1.1."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = str(text)
        return number

    def __str__(self) -> str:
        return self.text


@dataclass
class Parsed:
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def line_of(self, location: Location) -> int:
        """The line of the value, or of the nearest thing around it that was written."""
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location, 1)


class _CountingComposer(Composer):
    """Stops early: to compose all that fits into the longest text takes half a minute."""

    values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise RulesError([Problem(_TOO_MANY, line=self.parser.peek_event().start_mark.line + 1)])
        return super().compose_node(parent, index)


@lru_cache(maxsize=1)
def compose(text: str) -> Node | None:
    """Saving rules and starting their run read the same text four times. The tree must not be changed."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _CountingComposer
    yaml.max_depth = MAX_NESTING * 2
    root: Node | None = yaml.compose(text)
    return root


def parse_yaml(text: str) -> Parsed:
    folded = Folded(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), keeps_lines=True)
    if len(text := folded.text) > MAX_CHARACTERS:
        raise RulesError([Problem(f"The rules are longer than the limit of {MAX_CHARACTERS:,} characters.")])
    try:
        root = compose(text)
    except MarkedYAMLError as error:
        raise RulesError([_syntax_problem(error, text)]) from error
    except (YAMLError, ValueError, AssertionError) as error:
        raise RulesError([Problem(f"This is not valid YAML: {str(error).splitlines()[0]}.", line=1)]) from error
    reader = _Reader(folded)
    if root is not None:
        reader.parsed.data = reader.read(root, ())
    if reader.problems:
        raise RulesError(reader.problems)
    return reader.parsed


def dump_yaml(data: Any) -> str:
    yaml = YAML()
    yaml.width = 1_000_000
    stream = io.StringIO()
    try:
        yaml.dump(safely_quoted(data), stream)
    except RecursionError:
        raise RulesError([Problem(_TOO_DEEP)]) from None
    return stream.getvalue()


def safely_quoted(data: Any) -> Any:
    """Left to itself, the library writes these texts in a form that it then reads otherwise, or not at all."""
    if type(data) is dict:
        return {safely_quoted(name): safely_quoted(value) for name, value in data.items()}
    if type(data) is list:
        return list(map(safely_quoted, data))
    if isinstance(data, TypedDecimal):
        return YAML().load(data.text)
    if isinstance(data, str) and _URL_LINES.fullmatch(data):
        return LiteralScalarString(data)
    return DoubleQuotedScalarString(data) if isinstance(data, str) and _MISWRITTEN.search(data) else data


def _syntax_problem(error: MarkedYAMLError, text: str) -> Problem:
    # An unclosed quote or bracket is noticed lines later; the place to look is where it opened.
    unclosed = error.context_mark and re.search("quoted|flow|simple key", error.context or "")
    mark = error.context_mark if unclosed else error.problem_mark or error.context_mark
    line = mark.line if mark else 0
    typed = [*text.split("\n"), ""][line]
    if "max" in str(error.problem) and "depth" in str(error.problem):
        return Problem(_TOO_DEEP, line=line + 1)
    if "\t" in typed:
        remedy = "Indent with spaces, not tabs."
    elif "\xa0" in text:
        remedy = "The text has no-break spaces, as when it is copied from a web page. Replace them with plain ones."
    elif re.search("^```", text, re.MULTILINE):
        remedy = "Remove the lines of backticks around the rules."
    elif re.search(r"^ *//", text, re.MULTILINE):
        remedy = "Start a comment with #, not with //."
    elif re.search(r":\s+[\[{*&>@|%!]|: .*: ", typed):
        remedy = "Put a value in quotes if it starts with a symbol or holds ': ', and close every bracket."
    else:
        remedy = "Check the indentation, and that quotes and brackets are closed."
    return Problem(f"This is not valid YAML: {error.problem}. {remedy}", line=line + 1)


def _holds_path(location: Location) -> bool:
    names = [part for part in location if isinstance(part, str)]
    if {"json", "form", "params", "headers", "auth", "output"} & set(names[:-1]):
        return False
    return len(names) > 1 and (names[-1] in _PATH_KEYS or names[-2] == "fields")


class _Reader:
    def __init__(self, folded: Folded) -> None:
        self.text = folded.text
        self.unfold = folded.unfold
        self.parsed = Parsed()
        self.problems: list[Problem] = []
        self.values = self.characters = 0

    def read(self, node: Node, location: Location, key: Node | None = None) -> Any:
        line = self.parsed.lines[location] = (key or node).start_mark.line + 1
        self.values += 1
        if self.values > MAX_VALUES:
            raise RulesError([Problem(_TOO_MANY, line=line)])
        if len(location) > MAX_NESTING:
            raise RulesError([Problem(_TOO_DEEP, line=line)])
        if _holds_path(location) and (typed := self._misread_path(node, key)):
            message = f'YAML does not read this as one text. Put the path in quotes: "{typed}"'
            self.problems.append(Problem(message, location, line))
        if isinstance(node, MappingNode):
            return self._mapping(node, location)
        if isinstance(node, SequenceNode):
            return [self.read(child, (*location, index)) for index, child in enumerate(node.value)]
        return self._counted(self.unfold(value), node) if isinstance(value := _scalar(node), str) else value

    def _counted(self, text: str, node: Node) -> str:
        self.characters += len(text)
        if self.characters > MAX_EXPANDED_CHARACTERS:
            message = f"Aliases make the rules longer than the limit of {MAX_EXPANDED_CHARACTERS:,} characters."
            raise RulesError([Problem(message, line=node.start_mark.line + 1)])
        return text

    def _misread_path(self, node: Node, key: Node | None) -> str:
        if isinstance(node, SequenceNode) and node.flow_style and len(node.value) == 1:
            only = node.value[0]
            if isinstance(only, ScalarNode) and not only.style and only.value[:1].isalpha():
                return self.text[node.start_mark.index : node.end_mark.index]
        if isinstance(node, ScalarNode) and not node.style:
            end = (node if node.value else key or node).end_mark.index
            if cut := _CUT_SELECTOR.match(self.text, end):
                return f"{node.value} {cut[0].lstrip(':').strip()}".strip()
        return ""

    def _mapping(self, node: MappingNode, location: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode):
                self.problems.append(Problem("A key must be text. Put this one in quotes.", location, line))
            elif key.value == "<<" and not key.style and isinstance(value, MappingNode):
                merged |= self.read(value, (*location, "<<"))
            elif (name := self._counted(_text(key), key)) in own:
                message = f"This key is already set on line {self.parsed.lines[(*location, name)]}. Remove one."
                self.problems.append(Problem(message, (*location, name), line))
            elif node.flow_style and len(node.value) == 1 and value.value == "" and self._bare(key):
                message = f'YAML reads braces as a mapping. Put the placeholder in quotes: "{{{name}}}"'
                self.problems.append(Problem(message, location, line))
            else:
                own[name] = self.read(value, (*location, name), key)
        return merged | own

    def _bare(self, key: Node) -> bool:
        return self.text.startswith("}", key.end_mark.index)


def _text(node: Node) -> str:
    # JSON spells a character beyond the first plane as two escapes, which YAML leaves apart.
    return clean_text(node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _scalar(node: Node) -> Any:
    text = _text(node)
    if getattr(node, "style", None):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return TypedDecimal(text) if _DECIMAL.fullmatch(text) else text
