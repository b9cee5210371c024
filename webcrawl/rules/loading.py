"""From the text of a rules file to a spider, or to every problem with its line."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from webcrawl.rules.amounts import MAX_CHARACTERS, weigh
from webcrawl.rules.errors import Location, Problem, RulesError, SettingError
from webcrawl.rules.interface import Spider
from webcrawl.rules.markers import NAME, NAME_RULE, secrets_named, unsigned
from webcrawl.rules.params import merge_params, with_markers
from webcrawl.rules.placeholders import names_in
from webcrawl.rules.plans import compile_plans
from webcrawl.rules.schema import Rules
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.validation import notices, validate
from webcrawl.rules.yaml_text import Parsed, parse_yaml

_SECRET_IN_HOST = re.compile(r"\s*(\w+://([^/?#]*@)?[^/?#@]*)?\{secret\.[^/?#@]*([/?#]|\Z)")


@dataclass(frozen=True)
class LoadedRules:
    text: str
    rules: Rules
    parsed: Parsed

    @property
    def notices(self) -> list[Problem]:
        return _with_lines(notices(self.rules), self.parsed)

    def params(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        with _adding_lines(self.parsed):
            return merge_params(self.rules.params, overrides)

    def spider(self, overrides: Mapping[str, Any] | None = None) -> RulesSpider:
        """The source's own, which the editor works on."""
        if not isinstance(spider := self.plans(overrides)[0], RulesSpider):
            raise RulesError([Problem("A Python spider has no page to point at. Save it, and run it.", ("python",))])
        return spider

    def plans(self, overrides: Mapping[str, Any] | None = None, *, since: Any = None) -> list[Spider]:
        """The spider, and then one for each `fallback`."""
        rules, params = self.rules, with_markers(self.rules.params, self.params(overrides or {}))
        if rules.incremental:
            params["since"] = rules.incremental.start if since is None else unsigned(since)
        with _adding_lines(self.parsed):
            _check_filling(self.parsed.data, params)
            if rules.python:
                return [_python_spider(rules, rules.python, params)]
            return list(compile_plans(rules, params)) if rules.fallback else [RulesSpider(rules, params)]


def _check_filling(data: Any, params: Mapping[str, Any]) -> None:
    """Each value of a list is sent on its own, so the longest counts."""
    longest = {name: max(map(weigh, v if isinstance(v, list) else [v]), default=0) for name, v in params.items()}
    if longest and sum(longest.get(name, 0) for name in names_in(data)) > MAX_CHARACTERS:
        message = f"With the params filled in, the rules are longer than the limit of {MAX_CHARACTERS:,} characters."
        raise RulesError([Problem(message, ("params",))])


def _python_spider(rules: Rules, name: str, params: Mapping[str, Any]) -> Spider:
    from webcrawl.rules.python.finding import spider_class
    from webcrawl.rules.python.running import PythonSpider

    try:
        return PythonSpider(spider_class(name), rules, params)
    except SettingError as error:
        raise RulesError([Problem(str(error), ("python",))]) from error


def _with_class_settings(data: Any) -> Any:
    """A Python spider's own settings lie under those of its rules. If it does not load, `plans` says why."""
    if not (isinstance(data, dict) and isinstance(data.get("python"), str)):
        return data
    from webcrawl.rules.python.finding import settings_of, spider_class

    try:
        found = spider_class(data["python"])
    except SettingError:
        return data
    try:
        own = settings_of(found)
    except SettingError as error:
        raise RulesError([Problem(str(error), ("python",))]) from error
    both = {
        key: own[key] | data[key] for key in ("params", "runtime") if key in own and isinstance(data.get(key), dict)
    }
    return own | data | both


def load_rules(text: str) -> LoadedRules:
    """Checks the document's shape. `plans()` checks its paths, processors and names."""
    parsed = parse_yaml(text)
    with _adding_lines(parsed):
        rules = validate(_with_class_settings(parsed.data))
        for name in names_in([parsed.data.get(key) for key in ("source", "extract", "fallback")]):
            if name == "since" and name not in rules.params and not rules.incremental:
                line = text.count("\n", 0, max(0, text.find(f"{{{name}}}"))) + 1
                message = "{since} has no value. Add `incremental`, with the `field` that it follows."
                raise RulesError([Problem(message, line=line)])
        if "{secret." in text and (problems := list(_misused_secrets(parsed.data))):
            raise RulesError(problems)
    return LoadedRules(text, rules, parsed)


def _misused_secrets(data: Any) -> Iterator[Problem]:
    for name, at, text in secrets_named(data):
        own = at[at.index("source") :] if "source" in at else ()
        is_url = own[1:2] in (("url",), ("urls",)) or (at[-1] == "url" and "follow" in at[-3:-1])
        if not NAME.fullmatch(name):
            yield Problem(f"{name!r} cannot be a secret. {NAME_RULE}", at)
        elif is_url and _SECRET_IN_HOST.match(text):
            yield Problem("A secret cannot be an address or its host. Write the host, and the secret after it.", at)


@contextmanager
def _adding_lines(parsed: Parsed) -> Iterator[None]:
    try:
        yield
    except RulesError as error:
        raise RulesError(_with_lines(error.problems, parsed)) from None


def _with_lines(problems: Iterable[Problem], parsed: Parsed) -> list[Problem]:
    placed = []
    for problem in problems:
        location = _as_written(problem.location, parsed)
        placed.append(replace(problem, location=location, line=problem.line or parsed.line_of(location)))
    return sorted(placed, key=lambda problem: problem.line or 0)


def _as_written(location: Location, parsed: Parsed) -> Location:
    """Drops the index that the schema adds where one value stands for a list of one."""
    written: Location = ()
    for part in location:
        if part != 0 or (*written, part) in parsed.lines:
            written = (*written, part)
    return written
