"""Records as Markdown files in a ZIP archive, in the folders that their pages have on the site."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile

_BODY_FIELDS = ("content", "markdown", "text", "body")
_PATH = re.compile(r"https?://[^/?#]*([^?#]*)")
_PAGE_ENDING = re.compile(r"\.(s?html?|php|aspx?|md)$", re.IGNORECASE)
_MAX_FOLDERS = 8


def write_markdown_files(chunks: Iterator[list[dict[str, Any]]], columns: list[str], file: Path) -> Iterator[None]:
    body_field = next((name for name in _BODY_FIELDS if name in columns), "")
    taken: set[str] = set()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for chunk in chunks:
            for record in chunk:
                number = len(taken) + 1
                name = _name_of(record.get("url")) or str(number)
                if name.casefold() in taken:  # Some disks ignore case. No name from a site has a tilde.
                    name = f"{name}~{number}"
                taken.add(name.casefold())
                archive.writestr(f"{name}.md", _text_of(record, body_field))
            yield


def _name_of(url: Any) -> str:
    """The site chose the address, so nothing in it may lead out of the folder."""
    if not isinstance(url, str) or not (found := _PATH.match(url)):
        return ""
    *folders, page = _PAGE_ENDING.sub("", found[1]).split("/")
    parts = [*filter(None, map(_plain, folders[-_MAX_FOLDERS:])), _plain(page) or "index"]
    return "/".join(parts)


def _plain(part: str) -> str:
    return re.sub(r"[^\w.-]+", "-", unquote(part))[:60].strip(".-")


def _text_of(record: dict[str, Any], body_field: str) -> str:
    """The other fields are front matter. JSON values are YAML too."""
    body = record[body_field] if isinstance(record.get(body_field), str) else ""
    lines = [
        f"{name if name.isidentifier() else json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}\n"
        for name, value in record.items()
        if not (body and name == body_field)
    ]
    return f"---\n{''.join(lines)}---\n\n{body}\n"
