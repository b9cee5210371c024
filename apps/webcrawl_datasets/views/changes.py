"""The Changes page, and the comparison of two runs."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webcrawl.rules.values import as_text
from webcrawl.web.query import BadInput, bytes_cursor
from webcrawl_datasets import differences
from webcrawl_datasets.browsing.filters import is_number
from webcrawl_datasets.browsing.lookups import dataset_of
from webcrawl_datasets.differences import KINDS, Difference
from webcrawl_datasets.models import Dataset, Update
from webcrawl_datasets.questions import comparison_of, feed_of
from webcrawl_datasets.views.browser import dataset_choices, other_dataset
from webcrawl_datasets.views.drawing import address, kept
from webcrawl_spiders.lookups import spider_or_404

ROWS = 50
UPDATES = 15
SHOWN_RUNS = 200
COUNTED_ITEMS = 20_000
"""A comparison of larger runs is listed but not counted, which would take a pass over both."""
_CONTEXT = 60


def field_changes(one: Difference) -> list[dict[str, Any]]:
    return [_change(name, (one.before or {}).get(name), (one.after or {}).get(name)) for name in one.fields]


def _change(name: str, before: Any, after: Any) -> dict[str, Any]:
    """Of long texts, only the part that differs."""
    old, new = as_text(before), as_text(after)
    if max(len(old), len(new)) > 3 * _CONTEXT:
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        start, cut = max(0, head - _CONTEXT), max(0, tail - _CONTEXT)
        old, new = ("…" * bool(start) + text[start : len(text) - cut] + "…" * bool(cut) for text in (old, new))
    elif old == new:
        old, new = ("" if value is None else as_text([value])[1:-1] for value in (before, after))
    is_ratio = is_number(before) and is_number(after) and 1e-9 < before < 1e15 and abs(after) < 1e15
    return {"name": name, "before": old, "after": new, "delta": f"{after / before - 1:+.1%}" if is_ratio else ""}


def _shared(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _listing(request: HttpRequest, dataset: Dataset, found: Iterator[Difference], counts: Any) -> dict[str, Any]:
    listed, query = list(islice(found, ROWS + 1)), request.GET
    field = {"field": query.get("field") or None}
    return {
        "rows": [(one, _title(dataset, one), one.key.hex(), field_changes(one)) for one in listed[:ROWS]],
        "cursor": listed[ROWS - 1].cursor if len(listed) > ROWS else None,
        "kinds": [(kind, counts and counts[kind], address(query, field | {"kind": kind})) for kind in KINDS],
        "all_url": address(query, field | {"kind": None}),
        "hidden": kept(query),
    }


def _title(dataset: Dataset, one: Difference) -> str:
    named = (one.data.get(name) for name in ("title", "name"))
    key = differences.key_shown(dataset, one)
    values = key.values() if isinstance(key, dict) else [one.url] if key == one.url else list(one.data.values())[:1]
    return " · ".join(dict.fromkeys(filter(None, map(as_text, [next(filter(None, named), None), *values]))))


def _runs(dataset: Dataset) -> list[Any]:
    runs = dataset.spider.runs.filter(is_canary=False)
    return list(runs.order_by("-pk").only("spider", "state", "item_count")[:SHOWN_RUNS])


def changes(request: HttpRequest, name: str) -> HttpResponse:
    dataset, query = dataset_of(name, request.GET), request.GET.copy()
    if elsewhere := other_dataset(request, dataset, choices := dataset_choices(dataset)):
        return elsewhere
    updates = Update.objects.filter(dataset_id=dataset.pk or 0).order_by("-generation")
    page = Paginator(updates, UPDATES).get_page(query.get("page"))
    context = {"spider": dataset.spider, "dataset": dataset, "datasets": choices, "page": page, "runs": _runs(dataset)}
    if page.object_list:
        query["run"] = run_id = request.GET.get("run") or str(page[0].run_id)
        found, shown = feed_of(dataset, query), list(updates.filter(run_id=int(run_id)))
        counts = {kind: sum(getattr(one, kind) for one in shown) for kind in KINDS}
        context |= _listing(request, dataset, found, counts) | {"update": shown[0], "fields": dataset.columns}
    return render(request, "datasets/changes.html", context)


def compare(request: HttpRequest, name: str) -> HttpResponse:
    spider = spider_or_404(name)
    context: dict[str, Any] = {"spider": spider, "runs": _runs(Dataset(spider=spider))}
    try:
        compared = comparison_of(spider, request.GET)
    except BadInput as error:
        return render(request, "datasets/compare.html", context | {"error": error}, status=400)
    both, counts = (compared.earlier, compared.later), None
    if max(run.item_count for run in both) <= COUNTED_ITEMS:
        counts = Counter(dict.fromkeys(KINDS, 0))
        counts.update(one.kind for one in differences.between(*both))
    context |= _listing(request, compared.dataset, compared.differences(bytes_cursor(request.GET)), counts)
    context |= {"compared": compared, "fields": compared.fields, "both": both}
    context["runs"] += [run for run in dict.fromkeys(both) if run not in context["runs"]]
    return render(request, "datasets/compare.html", context)
