"""`push` and `pull`: a folder of rule files, and a server's spiders. Neither overwrites what the other has not seen."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from webcrawl.cli.failures import UsageError, say
from webcrawl.cli.inputs import read_text
from webcrawl.client import ApiError, Client, Json, spider_path
from webcrawl.disk import replace_file
from webcrawl.errors import Conflict
from webcrawl.rules.editing.draft import Draft, EditError
from webcrawl.rules.errors import RulesError
from webcrawl.rules.yaml_text import dump_yaml, parse_yaml

PUSHED = "Pushed from "
_PULLED = re.compile(r"# webcrawl: pulled version (\d+)\n")
_SUFFIXES = (".yaml", ".yml", ".json")
_VERSIONS_COMPARED = 50


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        raise Conflict(str(error)) from error


@dataclass(frozen=True)
class RuleFile:
    path: Path
    text: str
    pulled: int | None
    """The version that it was pulled from, if that was made on the server."""


@_explained()
def push(folder: Path, server: str | None, *, force: bool, dry_run: bool) -> int:
    client, files = Client(server), _read_folder(folder)
    if not files:
        raise UsageError(f"{folder} holds no rules: no .yaml, .yml or .json file with a `source`.")
    known, problems = {one["name"]: one["version"] for one in client.each("spiders/")}, 0
    for name, file in files.items():
        try:
            print(f"{name}: {_push(client, name, file, known.get(name), force=force, dry_run=dry_run)}")
        except ApiError as error:
            if error.status not in (400, 409):
                raise
            say(f"{file.path}: not pushed. {error}")
            problems += 1
    return 3 if problems else 0


def _push(client: Client, name: str, file: RuleFile, number: int | None, *, force: bool, dry_run: bool) -> str:
    body = {"rules": file.text, "note": PUSHED + file.path.name}
    if number is None:
        return (
            "would be created" if dry_run else f"created as version {client.call('POST', 'spiders/', body)['version']}"
        )
    current = _version(client, name, number)
    if current["yaml"] == file.text:
        return "unchanged"
    if not (force or file.pulled == number or (current["note"] or "").startswith(PUSHED)):
        by = f" by {current['created_by']}" if current["created_by"] else ""
        raise ApiError(f"Version {number} was saved on the server{by}. Pull it first, or add --force.", 409)
    if dry_run:
        return "would be updated"
    saved = client.call("POST", spider_path(name, "versions/"), body | {"based_on": number})
    return " ".join(
        ["unchanged" if saved["number"] == number else f"now version {saved['number']}", *saved.get("notes", [])]
    )


@_explained()
def pull(folder: Path, server: str | None, *, force: bool, dry_run: bool) -> int:
    client, files, problems = Client(server), _read_folder(folder) if folder.exists() else {}, 0
    for spider in client.each("spiders/"):
        name, number = spider["name"], spider["version"]
        current, file = _version(client, name, number), files.get(name)
        pulled = None if (current["note"] or "").startswith(PUSHED) else number
        if file and file.text == current["yaml"] and pulled in (None, file.pulled):
            print(f"{name}: unchanged")
        elif file and not (force or _was_saved(client, name, file.text)):
            say(f"{file.path}: not pulled. It has edits that the server has not seen. Push them, or add --force.")
            problems += 1
        else:
            path = file.path if file else _free_path(folder, name)
            if not dry_run:
                _write(path, current["yaml"], pulled)
            print(f"{name}: version {number} {'would be ' * dry_run}written to {path}")
    return 3 if problems else 0


def _was_saved(client: Client, name: str, text: str) -> bool:
    versions = islice(client.each(spider_path(name, "versions/")), _VERSIONS_COMPARED)
    return any(_version(client, name, one["number"])["yaml"] == text for one in versions)


def _version(client: Client, name: str, number: int) -> Json:
    version: Json = client.call("GET", spider_path(name, f"versions/{number}/"))
    return version | {"yaml": _named(version["yaml"], name)}


def _named(text: str, name: str) -> str:
    """A spider may have been saved from rules without its name, which a file needs."""
    if (data := parse_yaml(text).data).get("name"):
        return text
    try:
        (draft := Draft(text)).set(("name",), name)
    except EditError:
        return dump_yaml({**data, "name": name})
    return draft.text


def _write(path: Path, text: str, pulled: int | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, [(f"# webcrawl: pulled version {pulled}\n" * bool(pulled) + text).encode()])


def _free_path(folder: Path, name: str) -> Path:
    stem = re.sub(r"^\.|[^\w .-]", lambda found: quote(found[0], safe="").replace(".", "%2E"), name)[:60]
    paths = (folder / f"{stem}{f'-{number}' * (number > 1)}.yaml" for number in range(1, 10_000))
    return next(path for path in paths if not path.exists())


def _read_folder(folder: Path) -> dict[str, RuleFile]:
    """By the spider's name. Files that are not rules, and hidden ones, are passed over."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    files: dict[str, RuleFile] = {}
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if is_hidden or path.suffix.lower() not in _SUFFIXES or not path.is_file():
            continue
        text = read_text(path).replace("\r\n", "\n")
        if not re.search(r"""(?m)(^|["{, ])(source|python)"?\s*:""", text):
            continue
        try:
            data = parse_yaml(text).data
        except RulesError as error:
            raise UsageError(f"{path}: {error}") from error
        if not (isinstance(data, dict) and {"source", "python"} & data.keys()):
            continue
        if not (name := str(data.get("name") or "")):
            raise UsageError(f"{path} has no name. Add a line such as `name: {path.stem}`.")
        if name in files:
            raise UsageError(f"{files[name].path} and {path} are both named {name!r}. Rename one.")
        mark = _PULLED.match(text)
        files[name] = RuleFile(path, text[mark.end() :], int(mark[1])) if mark else RuleFile(path, text, None)
    return files
