"""A list of start URLs, as text or CSV."""

import re
from typing import Any

from webcrawl.rules import url_blocks
from webcrawl.rules.errors import SettingError, excerpt
from webcrawl.rules.importers.base import NotImportable, Pasted
from webcrawl.rules.importers.naming import spider_name
from webcrawl.rules.starting import MAX_START_URLS
from webcrawl.rules.url_lists import looks_like_url_list, read_url_list

KIND = "list of addresses"
_NAMED_LINES = 20
_SOMETHING_ELSE = re.compile(r"""\A\s*(<(?!http)|https?://\S+\Z)|^source:|\bfetch\(["']|\bInvoke-\w+ """, re.MULTILINE)


class UrlListImporter:
    def recognises(self, pasted: Pasted) -> bool:
        return pasted.data is None and not _SOMETHING_ELSE.search(pasted.text) and looks_like_url_list(pasted.text)

    def convert(self, pasted: Pasted, notes: list[str]) -> dict[str, Any]:
        try:
            found = read_url_list(pasted.text)
        except SettingError as error:
            raise NotImportable(str(error)) from error
        bad = [
            f"Line {line} was left out: {excerpt(text)} {_fault(text)}."
            for line, text in found.bad_lines[:_NAMED_LINES]
        ]
        if not (urls := found.urls):
            raise NotImportable(" ".join(["No line holds a web address alone. Write one on each line.", *bad[:1]]))
        if len(urls) > MAX_START_URLS or sum(map(len, urls)) + 5 * len(urls) > url_blocks.MAX_CHARACTERS * 0.99:
            raise NotImportable(
                f"The list has {len(urls):,} addresses. A spider takes {MAX_START_URLS:,}, in "
                f"{url_blocks.MAX_CHARACTERS / 1e6:g} MB. Split the list, or use a sitemap or a queue."
            )
        more = len(found.bad_lines) - len(bad)
        notes += [*bad, *([f"So were {more:,} more lines."] if more else []), *found.remarks]
        name = spider_name("", urls[0])
        written = urls if len(urls) <= url_blocks.LONG else "\n".join(urls) + "\n"
        return {"name": name, "source": {"urls": written}, "extract": {"fields": {"url": "page:url"}}}


def _fault(text: str) -> str:
    return "has letters that were lost; save the file as UTF-8" if "\ufffd" in text else "is not a web address"
