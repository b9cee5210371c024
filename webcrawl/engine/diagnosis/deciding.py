"""From a run's failed pages, and some of its pages beside their earlier selves, to one diagnosis."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from webcrawl.engine.auth.base import SIGN_IN_FAILED, SIGN_IN_IS_DOWN
from webcrawl.engine.diagnosis import Kind
from webcrawl.engine.diagnosis.symptoms import has_new_text, symptom
from webcrawl.rules.checks import Failure
from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument
from webcrawl.rules.errors import BLOCKED
from webcrawl.rules.suggest.next_links import find_next_link
from webcrawl.rules.suggest.page_urls import target_of

_CAUSES: dict[Kind, tuple[str, ...]] = {
    "login": (SIGN_IN_FAILED, "HTTP 401"),
    "blocked": (BLOCKED, "HTTP 403", "HTTP 429", "HTTP 451", "Asked to come back later"),
    "moved": ("HTTP 404", "HTTP 410"),
    "down": (
        SIGN_IN_IS_DOWN, "HTTP 5", "HTTP 408", "Could not connect", "Connection lost", "Timed out", "Host not found",
        "Truncated", "TLS failed", "Bad certificate", "robots.txt is unavailable", "Host is down",
    ),
}  # fmt: skip
_REPEATED = 3


@dataclass
class Sample:
    url: str
    after: Document
    before: Document | None
    """The same page in the last good run, or else one in the same role."""
    is_first: bool = False
    ends_a_list: bool = False

    @cached_property
    def parts(self) -> tuple[Counter[str], Counter[str]]:
        """What the page was built of, and what it is now."""
        return Counter(_parts(self.before)), Counter(_parts(self.after))

    @property
    def is_same_page(self) -> bool:
        return self.before is not None and self.before.response.url == self.after.response.url

    def is_sent_to(self, other: "Sample") -> bool:
        ended_at = self.after.response.url
        return ended_at == other.after.response.url and ended_at not in (
            self.url,
            self.before and self.before.response.url,
        )

    @property
    def change(self) -> int:
        then, now = self.parts
        return len(then.keys() ^ now.keys()) if self.before else 0


def by_causes(causes: Mapping[str, int]) -> Kind | None:
    """`causes` counts the failed pages. Most of them must agree."""
    votes: Counter[Kind | None] = Counter()
    for cause, count in causes.items():
        votes[next((kind for kind, starts in _CAUSES.items() if cause.startswith(starts)), None)] += count
    return votes.most_common(1)[0][0] if votes else None


def by_pages(
    samples: Sequence[Sample],
    failures: Sequence[Failure],
    *,
    was_edited: bool,
    was_read: Callable[[str], bool],
    has_no_records: bool,
) -> tuple[Kind | None, Sample | None]:
    """With the page that shows it best."""
    symptoms = [(kind, one) for one in samples if (kind := symptom(one.url, one.after, one.before))]
    symptoms = symptoms or [("moved", one) for one in samples[1:] if one.is_sent_to(samples[0])]
    if faults := [(kind, one) for kind, one in symptoms if kind != "fewer"]:
        most = Counter(kind for kind, _ in faults).most_common(1)[0][0]
        return next(fault for fault in faults if fault[0] == most)
    if not (compared := [one for one in samples if one.before]):
        return ("edited" if was_edited else None), None
    if symptoms and symptoms[0][1].is_first:
        return symptoms[0]
    rebuilt = next((one for one in compared if _is_rebuilt(one)), None)
    if was_edited and not rebuilt:
        return "edited", None
    most_changed = max(compared, key=lambda one: (one.change > 0 and one.is_same_page, one.change))
    if not failures or any(failure.check not in ("min_items", "max_drop") for failure in failures):
        return "redesign", most_changed
    if cut := rebuilt or next((one for one in compared if one.ends_a_list and _goes_on(one, was_read)), None):
        return "redesign", cut
    if has_no_records and compared[0].is_first and not _has_shrunk(compared[0]):
        return "redesign", compared[0]
    if has_no_records and not symptoms and has_new_text(compared[0].after, compared[0].before):
        return None, compared[0]  # A notice that we cannot read is no reason to empty the dataset.
    return "fewer", next((one for one in compared if one.ends_a_list), compared[0])


def _is_rebuilt(sample: Sample) -> bool:
    """A new badge on some records is not enough: something that repeated has given way, or a new thing has links."""
    then, now = sample.parts
    new = [part for part, count in now.items() if count >= _REPEATED and part not in then]
    has_lost = any(count >= _REPEATED and part not in now for part, count in then.items())
    is_another_page = bool(now.keys() - then.keys()) and len(then.keys() - now.keys()) > len(then) / 2
    return is_another_page or any(has_lost or part.endswith("> a") for part in new)


def _goes_on(sample: Sample, was_read: Callable[[str], bool]) -> bool:
    """Whether the page at which paging ended is not the list's last."""
    after, before = sample.after, sample.before
    if not (isinstance(after, HtmlDocument) and isinstance(before, HtmlDocument)):
        return sample.is_first and _is_as_full(sample) and sample.change > 0
    if (link := find_next_link(after)) and (url := target_of(after, link)):
        return not was_read(url)
    return sample.is_first and _is_as_full(sample) and find_next_link(before) is not None


def _is_as_full(sample: Sample) -> bool:
    then, now = sample.parts
    return all(now[part] >= count for part, count in then.most_common(3))


def _has_shrunk(sample: Sample) -> bool:
    then, now = sample.parts
    has_halved = any(count >= _REPEATED and now[part] <= count / 2 for part, count in then.items())
    return has_halved or (then - now).total() > then.total() / 10


def _parts(document: Document | None) -> Iterator[str]:
    if isinstance(document, HtmlDocument):
        for node in document.root.css("body *"):
            if parent := node.parent:
                yield f"{parent.tag}.{parent.attrs.sget('class')} > {node.tag}"
            yield f"{node.tag}.{node.attrs.sget('class')}"
    elif document and document.kind == "json":
        yield from _keys(document.root, "$")
    elif document and document.root is not None:
        yield from (str(node.tag) for node in document.root.iter())


def _keys(value: Any, path: str) -> Iterator[str]:
    yield path
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _keys(inner, f"{path}[]")
