"""A record that names files is carried from one to the next, each a page of the run, and stored after the last."""

import hashlib
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from webcrawl.rules.errors import DISALLOWED, PageError
from webcrawl.rules.interface import BodyNeeded, File, Record, Request, Response, Result
from webcrawl.rules.processors.downloads import is_file
from webcrawl.rules.trail import Carried, Trail
from webcrawl.rules.urls import web_url
from webcrawl.rules.values import digest, dump_json, load_json

MAX_FILES = 500
"""For one record, which travels with each of them."""
_MEDIA_TYPE = re.compile(r"[a-z0-9.+-]{1,30}/[a-z0-9.+-]{1,100}")
_SIGNATURES = {
    rb"\x89PNG\r\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb"....ftypavif": "image/avif",
    rb"%PDF-": "application/pdf",
}
PICTURES = frozenset(kind for kind in _SIGNATURES.values() if kind.startswith("image/"))
"""Those that a browser shows and cannot run."""


def files_in(data: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Each with the name of its field."""
    return [(name, file) for name, value in data.items() for file in _within(value)]


def _within(value: Any) -> Iterator[dict[str, Any]]:
    if is_file(value):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _within(inner)


def ask_for_files(result: Result, limit: int) -> None:
    """Turns the records that name files into requests."""
    records, result.records = result.records, []
    for record in records:
        if record.rejected or not record.data or not (files := files_in(record.data)):
            result.records.append(record)
            continue
        lost = dict.fromkeys([*record.lost_fields, *(name for name, _ in files[MAX_FILES:])])
        if len(files) > MAX_FILES:
            result.field_errors.append((files[-1][0], f"Only an item's first {MAX_FILES} files are downloaded."))
        carried: Carried = {
            "data": record.data,
            "key": record.key.hex() if record.key else None,
            "marks": [mark.hex() for mark in record.dedupe_marks],
            "lost": list(lost),
            "at": -1,
        }
        row: Any = {"position": record.position, "url": record.url}
        _go_on({"step": -1, "row": row, "record": carried, "limit": limit}, result)


def take_file(request: Request, response: Response) -> Result:
    if response.lacks_body:  # The answer is shared with a page, which asked only whether it had changed.
        raise BodyNeeded
    trail: Trail = deepcopy(request.meta)
    result = Result(holds_file=True)
    if response.is_recalled:
        about = load_json(response.body)
    elif len(response.body) > trail["limit"]:  # It was fetched as a page, under that limit.
        raise PageError("Too large", "")
    else:
        file = result.file = File(hashlib.sha256(response.body).hexdigest(), _type_of(response), response.body)
        about = {"sha256": file.sha256, "size": len(file.content), "content_type": file.content_type}
        result.marks[bytes.fromhex(trail["recalls"])] = dump_json(about).encode()
    files_in(trail["record"]["data"])[trail["record"]["at"]][1].update(about)
    return _go_on(trail, result)


def lose_file(request: Request, error: PageError) -> Result:
    trail: Trail = deepcopy(request.meta)
    if error.cause == "Too large":
        error.message = f"The file is over {trail['limit'] / 1e6:g} MB. If that is expected, raise runtime.max_file_mb."
    carried = trail["record"]
    carried["lost"] = list(dict.fromkeys([*carried["lost"], files_in(carried["data"])[carried["at"]][0]]))
    return _go_on(trail, Result(excuse=error.message if error.cause == DISALLOWED else "", holds_file=True))


def without_files(result: Result) -> Result:
    """For a preview, which downloads none."""
    if waiting := [request.meta for request in result.requests if "record" in request.meta]:
        result.records += map(_record, waiting)
        result.requests = [request for request in result.requests if "record" not in request.meta]
        result.note = result.note or "A preview only names the files. A run downloads them."
    return result


def _go_on(trail: Trail, result: Result) -> Result:
    carried = trail["record"]
    for at, (_, file) in enumerate(files_in(carried["data"])[:MAX_FILES]):
        if at > carried["at"] and (url := web_url(file["url"])):
            carried["at"], trail["recalls"] = at, digest("file", url).hex()
            context = f"file {trail['row']['position']} {at}"
            result.requests.append(Request(url, meta=trail, context=context, incomplete=bool(carried["lost"])))
            return result
    result.records.append(_record(trail))
    return result


def _record(trail: Trail) -> Record:
    row, carried = trail["row"], trail["record"]
    key, marks = bytes.fromhex(carried["key"]) if carried["key"] else None, tuple(map(bytes.fromhex, carried["marks"]))
    return Record(carried["data"], row["position"], row["url"], key, marks, tuple(carried["lost"]))


def _type_of(response: Response) -> str:
    """The content decides before the header, since stores serve everything as application/octet-stream."""
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, response.body, re.DOTALL):
            return kind
    stated = response.content_type.partition(";")[0].strip().lower()
    return stated if _MEDIA_TYPE.fullmatch(stated) and stated not in PICTURES else "application/octet-stream"
