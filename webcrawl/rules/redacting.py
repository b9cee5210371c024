"""Rules without their credentials, for sharing.

Values are replaced where they stand in the text: a YAML library that writes the document anew would change its layout.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from webcrawl.rules.paging import PLACEHOLDERS
from webcrawl.rules.placeholders import names_in
from webcrawl.rules.secrets_in_text import REDACTED, Keys, Scrubber, Value, names_a_secret
from webcrawl.rules.values import clean
from webcrawl.rules.yaml_text import compose, dump_yaml, parse_yaml

_HARMLESS_HEADER = re.compile(
    r"user-agent|accept(-(language|encoding|charset))?|content-(type|language)|x-requested-with|origin|referer|dnt"
    r"|cache-control|pragma|priority|upgrade-insecure-requests|sec-(fetch-.*|ch-.*|gpc)",
    re.IGNORECASE,
)
_HARMLESS_IN_AUTH = re.compile(
    r"type|scope|path|source|header|scheme|selector|username_field|client_auth|signed_out_when|(.*_)?url"
)
_PATTERN_KEYS = (
    "allow",
    "deny",
    "when",
    "selector",
    "root",
    "table",
    "path",
    "while",
    "condition",
    "func",
    "signed_out_when",
)
_HOST = re.compile(r"(?:[^/?#]*//)?(?:[^/?#]*@)?([^/?#]*)")
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_NO_SECRET = re.compile(r"\W*|null|true|false", re.IGNORECASE)


def without_secrets(text: str) -> str:
    """Raises RulesError if the text is not YAML, since its secrets cannot be found then."""
    text = as_yaml(text)
    return rewritten(text, values_in(text), Scrubber())


def values_in(text: str) -> list[Value]:
    return list(_values(compose(text), ()))


def rewritten(text: str, values: list[Value], scrubber: Scrubber) -> str:
    declared = {value.section[1] for value in values if _is_param(value) or _is_field(value)}
    scrubber.placeholders = {*PLACEHOLDERS.values(), "since", *declared}
    # By node: one that aliases repeat is written once, and must be hidden if any of its uses is secret.
    texts = {value.node: value.text for value in values}
    for value in values:
        scrubber.value = value
        texts[value.node] = _scrub(value, texts[value.node], scrubber)
    hosts = _params_in_hosts(values)
    for value in values:
        if _supplies_a_secret(value, scrubber.in_secrets, hosts) and not _NO_SECRET.fullmatch(value.text):
            scrubber.value = value
            texts[value.node] = scrubber.whole(texts[value.node], value.keys[-1])
    scrubber.value = None
    return _rewrite(text, texts, scrubber)


def as_yaml(text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    parse_yaml(text)  # Refuses what is too large or deep to walk.
    with suppress(ValueError):
        return dump_yaml(clean(json.loads(text)))
    return text


def _values(node: Node | None, keys: Keys) -> Iterator[Value]:
    if isinstance(node, MappingNode):
        for key, child in node.value:
            yield from _values(child, keys if key.value == "<<" else (*keys, key.value))
    elif isinstance(node, SequenceNode):
        for child in node.value:
            yield from _values(child, keys)
    elif isinstance(node, ScalarNode):
        yield Value(keys, node)


def _is_param(value: Value) -> bool:
    return len(value.keys) > 1 and value.keys[0] == "params"


def _is_field(value: Value) -> bool:
    return len(value.section) > 1 and value.section[0] == "fields" and value.keys[0] == "extract"


def _params_in_hosts(values: list[Value]) -> set[str]:
    """Without these, the rules would have no address to compile."""
    urls = (value.text for value in values if value.keys in (("source", "url"), ("source", "urls")))
    return {name for url in urls if (host := _HOST.match(url)) for name in names_in(host[1])}


def _supplies_a_secret(value: Value, in_secrets: set[str], in_hosts: set[str]) -> bool:
    """A param, or a field's fixed value, that is named like a secret or is filled into one."""
    if _is_param(value):
        name, *below = value.keys[1:]
        return name not in in_hosts and (name in in_secrets or any(map(names_a_secret, [name, *below])))
    return _is_field(value) and value.keys[-1] in ("value", "default") and value.keys[-2] in in_secrets


def _scrub(value: Value, text: str, scrubber: Scrubber) -> str:
    if not value.keys or _NO_SECRET.fullmatch(text):
        return text
    if _is_secret(value):
        return scrubber.whole(text, value.keys[-1])
    # In a selector or a pattern, `?session=` is something to look for.
    is_pattern = value.keys[-1] not in ("value", "default") if _is_field(value) else value.keys[-1] in _PATTERN_KEYS
    return scrubber.logins(text) if is_pattern and (_is_field(value) or not value.section) else scrubber.parts(text)


def _is_secret(value: Value) -> bool:
    top, last = value.keys[0], value.keys[-1]
    section, *names = value.section or ("",)
    if top == "params" or _is_field(value):
        return False
    if section == "headers":
        return not (names and _HARMLESS_HEADER.fullmatch(names[0]))
    if top == "auth":
        return not (len(value.keys) == 2 and _HARMLESS_IN_AUTH.fullmatch(last))
    if top == "output":
        return last not in ("key", "upsert_keys") and any(map(names_a_secret, value.keys))
    return any(map(names_a_secret, names))


def _rewrite(text: str, texts: dict[ScalarNode, str], scrubber: Scrubber) -> str:
    def between(start: int, end: int) -> str:
        return re.sub(r"(?<!\S)#.*", lambda comment: scrubber.comment(comment[0]), text[start:end])

    pieces, at = [], 0
    for node in sorted(texts, key=lambda node: node.start_mark.index):
        start, end = node.start_mark.index, node.end_mark.index
        written = text[start:end]
        pieces += [between(at, start), written if texts[node] == node.value else _respell(written, texts[node])]
        at = end
    return "".join([*pieces, between(at, len(text))])


def _respell(written: str, value: str) -> str:
    """The new value, after the old one's anchor and before the blank lines that a block takes with it."""
    body = _ANCHOR_AND_TAG.sub("", written, count=1)
    if body.startswith("'") and value.isprintable():
        spelled = "'" + value.replace("'", "''") + "'"
    elif (value == REDACTED and not body.startswith('"')) or _stays_plain(body, value):
        spelled = value
    else:
        spelled = json.dumps(value, ensure_ascii=not value.isprintable())
    return written.removesuffix(body) + spelled + body[len(body.rstrip()) :]


def _stays_plain(body: str, value: str) -> bool:
    """Letters in place of part of a plain value leave it plain. A placeholder's braces may not."""
    if "{secret." in value:
        return False
    return bool(re.match(r"[\w/]", body) and re.match(r"[\w/]", value)) and body.isprintable()
