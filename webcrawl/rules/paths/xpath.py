"""XPath, and the CSS that runs as XPath: all of it on XML, and on HTML what lexbor lacks."""

import re
from typing import Any

from cssselect import GenericTranslator, HTMLTranslator, SelectorError, parse
from cssselect.xpath import XPathExpr
from lxml import etree

from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument, collapse
from webcrawl.rules.errors import ConversionError, SettingError
from webcrawl.rules.paths.base import Path, Scope
from webcrawl.rules.paths.readers import Reader
from webcrawl.rules.patterns import Pattern
from webcrawl.rules.values import clean

_STRING = r"""'[^']*'|"[^"]*\""""
_ABSOLUTE = re.compile(rf"{_STRING}|(?P<lead>^|[(,|\[=<>+]|\s(?:and|or)\s)\s*(?=/)")
_PREFIX = re.compile(r"(?<![\w.-])([^\W\d][\w.-]*):(?!:)")
_COLON = re.compile(rf"{_STRING}|(?<=[\w])\\?:(?P<name>[A-Za-z][\w-]*)(?![\w(-])")
_FUNCTION = re.compile(rf"{_STRING}|(?<![\w:.-])(?P<name>[A-Za-z][\w:-]*)\s*\(")
_PSEUDO_CLASS = re.compile(r"(first|last|only)-(child|of-type)|empty|root|scope")
_FUNCTIONS = frozenset({
    "and", "or", "div", "mod", "text", "node", "comment", "last", "position", "count", "id", "local-name", "name",
    "namespace-uri", "string", "concat", "starts-with", "contains", "substring-before", "substring-after",
    "substring", "string-length", "normalize-space", "translate", "boolean", "not", "true", "false", "lang",
    "number", "sum", "floor", "ceiling", "round", "has-class", "re:test",
})  # fmt: skip
# `li:frist-child` is a slip, not an XML name with the prefix "li".
_HTML_NAME = re.compile(r"(?:^|[\s>+~,])(?:a|p|li|ul|ol|div|span|tr|td|th|dd|img|h[1-6])$|[.#][\w-]+$")


def from_xpath(text: str, scope: Scope, read: Reader) -> Path:
    expression = text.removeprefix("xpath:").strip()
    if scope.in_record:
        expression = _ABSOLUTE.sub(lambda match: match[0] if match["lead"] is None else match[0] + ".", expression)
    for match in _FUNCTION.finditer(expression):
        if match["name"] and match["name"].rpartition("::")[2] not in _FUNCTIONS:
            raise SettingError(f"{text!r} is not valid XPath 1.0: it has no function {match['name']}().")
    try:
        path = XPathPath(expression, scope, read)
        path.evaluate(etree.Element("probe"))
    except (etree.XPathError, ValueError, TypeError, ConversionError) as error:
        raise SettingError(f"{text!r} is not valid XPath: {error}. Check its brackets and quotes.") from error
    return path


class _Xml(GenericTranslator):
    def xpath_direct_adjacent_combinator(self, left: XPathExpr, right: XPathExpr) -> XPathExpr:
        """The library's own form tests every later sibling to find the first."""
        return left.join("/following-sibling::*[1]/self::", right)


class _Html(_Xml, HTMLTranslator):
    pass


def from_css(text: str, scope: Scope, read: Reader) -> Path:
    selector = re.sub(rf"{_STRING}|\([^()]*\)|(^|,)\s*(?=[>+~])", _lead_with_scope, text)
    translator = _Html() if scope.node == "html" else _Xml()
    if scope.node == "xml":
        selector = _COLON.sub(_colon_as_namespace, selector)
    try:
        parts = [
            translator.selector_to_xpath(
                part, "self::" if ":scope" in part.canonical() else "descendant-or-self::", True
            )
            for part in parse(selector)
        ]
        return XPathPath(" | ".join(parts), scope, read, prefer_descendants=True)
    except (SelectorError, etree.XPathError, RecursionError, ValueError) as error:
        # The parser's own words name its tokens, which help nobody.
        reason = "check its brackets, quotes and commas" if "<" in str(error) else str(error).rstrip(".")
        raise SettingError(f"{text!r} is not valid CSS: {reason}. If it is XPath, start it with 'xpath:'.") from error


def _lead_with_scope(match: re.Match[str]) -> str:
    return match[0] if match[1] is None else f"{match[1]}:scope "


def _colon_as_namespace(match: re.Match[str]) -> str:
    name = match["name"]
    if not name or _PSEUDO_CLASS.fullmatch(name) or _HTML_NAME.search(match.string[: match.start()]):
        return match[0]
    return f"|{name}"


def _has_class(context: Any, *names: str) -> bool:
    return set(map(str, names)) <= set(context.context_node.get("class", "").split())


def _test(_: Any, subject: Any, pattern: str, flags: str = "") -> bool:
    first = next(iter(subject), "") if isinstance(subject, list) else subject
    text = "".join(first.itertext()) if isinstance(first, etree._Element) else str(first)
    return Pattern(("(?i)" if "i" in flags else "") + pattern).matches(text)


class XPathPath(Path):
    def __init__(self, expression: str, scope: Scope, read: Reader, *, prefer_descendants: bool = False) -> None:
        prefixes = {prefix: prefix for prefix in _PREFIX.findall(expression) if prefix != "xml"}
        extensions: Any = {(None, "has-class"): _has_class, ("re", "test"): _test}
        self.evaluate = etree.XPath(expression, namespaces=prefixes, extensions=extensions, smart_strings=False)
        self.gives = scope.node
        self.read = read
        self.prefer_descendants = prefer_descendants

    def _matches(self, document: Document, node: Any) -> list[Any]:
        mirror = document.mirror if isinstance(document, HtmlDocument) else None
        start = mirror.elements[node.mem_id] if mirror else node
        try:
            result = self.evaluate(start)
        except (etree.XPathError, SettingError, TypeError, ValueError) as error:
            raise ConversionError(f"The XPath {self.evaluate.path!r} failed: {error}") from error
        if not isinstance(result, list):
            return [] if result == "" else [result]
        if self.prefer_descendants and len(result) > 1 and result[0] is start:
            del result[0]
        return [mirror.nodes.get(match, match) for match in result] if mirror else result

    def nodes(self, document: Document, node: Any) -> list[Any]:
        return [match for match in self._matches(document, node) if not isinstance(match, str | float | bool | tuple)]

    def all(self, document: Document, node: Any) -> list[Any]:
        values = map(self._value, self._matches(document, node))
        return [value for value in values if value is not None]

    def _value(self, match: Any) -> Any:
        if isinstance(match, str):
            return collapse(match) or None  # text() also finds the white space between tags.
        if isinstance(match, float):
            return int(match) if match.is_integer() else clean(match)
        return match if isinstance(match, bool) else None if isinstance(match, tuple) else self.read(match)
