"""The files and options that several commands read."""

import builtins
import mimetypes
import sys
import time
from collections.abc import Set
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from w3lib.encoding import html_to_unicode

from webcrawl.cli.failures import UsageError, say
from webcrawl.rules.errors import SettingError
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import LoadedRules, load_rules
from webcrawl.rules.params import typed_params
from webcrawl.rules.schema import Runtime

MAX_TEXT_BYTES = 20_000_000


def read_file(file: Path, limit: int) -> bytes:
    try:
        with file.open("rb") as stream:
            content = stream.read(limit + 1)
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}.") from error
    if len(content) > limit:
        raise UsageError(f"{file} is larger than the limit of {limit / 1e6:g} MB.")
    return content


def read_page(file: Path, url: str, runtime: Runtime) -> Response:
    """A saved page, as if it had just come from that address."""
    body = read_file(file, int(runtime.max_body_mb * 1e6))
    return Response(url, body, mimetypes.guess_type(file)[0] or "", time.time())


def read_text(file: Path) -> str:
    return html_to_unicode(None, read_file(file, MAX_TEXT_BYTES))[1]


def _python_rules(file: Path) -> str:
    from webcrawl.rules.python.finding import rules_for_file

    read_text(file)
    builtins.print = partial(print, file=sys.stderr)  # The spider's own lines must not get among the items.
    try:
        return rules_for_file(file)
    except SettingError as error:
        raise UsageError(str(error)) from error


def _describe_cookies(rules_file: Path, path: str, origins: Set[str]) -> None:
    from webcrawl.engine.auth.cookie_files import read_cookies, text_beside

    with suppress(SettingError):  # The sign-in says what is wrong, if there is to be one.
        say(f"{path}: {' '.join(read_cookies(text_beside(rules_file, path), origins, now=time.time()).notes)}")


def read_rules(file: Path, param_options: list[str]) -> tuple[LoadedRules, dict[str, Any]]:
    """The rules, and their params with the overrides applied."""
    loaded = load_rules(_python_rules(file) if file.suffix == ".py" else read_text(file))
    pairs = [option.partition("=") for option in param_options]
    for name, equals, _ in pairs:
        if not equals:
            raise UsageError(f"--param {name} has no value. Write it as --param {name}=VALUE.")
    params = loaded.params(typed_params(loaded.rules.params, [(name, value) for name, _, value in pairs]))
    spider = loaded.plans(params)[0]
    if (auth := loaded.rules.auth) and auth.path:
        _describe_cookies(file, auth.path, spider.origins)
    for notice in loaded.notices:
        say(f"Note: {notice}")
    return loaded, params
