"""Gathers what a diagnosis needs: why pages failed, and the stored pages that are most likely to show the fault."""

from collections.abc import Sequence

from django.db.models import Count

from webcrawl.engine.diagnosis import Kind
from webcrawl.engine.diagnosis.deciding import Sample, by_causes, by_pages
from webcrawl.rules.chains import REPEATED_LINK, REPEATED_ROWS
from webcrawl.rules.checks import Failure
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.errors import PageError
from webcrawl.rules.loading import load_rules
from webcrawl.rules.paging import END_REACHED, NO_ROWS, NOT_FOUND
from webcrawl.rules.proposing import open_as_it_is
from webcrawl.rules.schema import Rules
from webcrawl.rules.values import is_blank
from webcrawl_items.listing import list_items
from webcrawl_network.models import PoolProxy
from webcrawl_runs.bodies import stored_response
from webcrawl_runs.models import Page, Run

_OF_EACH_KIND = 3
_ITEMS_SEARCHED = 5000
_ABRUPT_ENDS = {NOT_FOUND, NO_ROWS, REPEATED_ROWS.reason, REPEATED_LINK.reason}


def diagnose(
    run: Run, rules: Rules, failures: Sequence[Failure], good: Run | None, *, fatal_cause: str = ""
) -> tuple[Kind | None, dict[str, int]]:
    """With the ids of a page that shows it, `after`, and of that page in the last good run, `before`."""
    if fatal_cause:
        return by_causes({fatal_cause: 1}), {}
    pool = rules.runtime.proxy_pool
    if pool and run.stopped_by == "max_seconds" and not PoolProxy.objects.filter(pool__name=pool, strikes=0).exists():
        return "proxies", {}  # Pages wait for a proxy, and never fail for want of one.
    is_for_failed_pages = not failures or any(failure.check == "max_failed" for failure in failures)
    if is_for_failed_pages or (run.failed and not run.item_count):
        causes = run.pages.filter(state=Page.State.FAILED).values_list("cause").annotate(Count("id"))
        if kind := by_causes(dict(causes)):
            return kind, {}
    reading, last_list = Reading(rules.source.encoding), _last_list_page(run, rules)
    # A next link that the rules never meant to follow is no sign of a fault.
    is_paged = bool(run.report.paging_ends) and END_REACHED not in run.report.paging_ends
    samples: list[tuple[Sample, dict[str, int]]] = []
    for number, page in enumerate(_suspects(run, failures, last_list)):
        if after := _open(page, run, reading):
            earlier = _counterpart(page, good, is_list=page.pk == last_list) if good else None
            before = _open(earlier, run, reading) if earlier else None
            ids = {"after": page.pk, **({"before": earlier.pk} if earlier and before else {})}
            samples.append((Sample(page.url, after, before, not number, is_paged and page.pk == last_list), ids))
    kind, shown = by_pages(
        [sample for sample, _ in samples],
        failures,
        was_edited=bool(good and _what_reads(load_rules(good.version.text).rules) != _what_reads(rules)),
        was_read=lambda url: run.pages.filter(url=url).exists(),
        has_no_records=not (run.item_count or run.report.filtered),
    )
    is_for_count = failures and all(failure.check in ("min_items", "max_drop") for failure in failures)
    if good and is_for_count and kind in (None, "fewer", "redesign") and _has_dead_links(run, rules, good):
        return "moved", {}
    if kind == "fewer" and good:
        kind = _instead_of_fewer(run, good)
    return kind, next((ids for sample, ids in samples if sample is shown), {})


def _has_dead_links(run: Run, rules: Rules, good: Run) -> bool:
    """Whether they account for most of the pages that a walk or a sitemap no longer gives."""
    if not (rules.source.links or rules.source.type == "sitemap"):
        return False
    now, then = (one.pages.filter(state=Page.State.SKIPPED, status__in=(404, 410)).count() for one in (run, good))
    return now - then > max(0, good.done - run.done) / 2


def _instead_of_fewer(run: Run, good: Run) -> Kind | None:
    """That diagnosis advises accepting, so it is not given where records may have been lost in another way."""
    now, then, lost = run.report, good.report, good.item_count - run.item_count
    if (now.filtered + now.duplicates) - (then.filtered + then.duplicates) > lost / 2:
        return None
    # Where lists used to end in an orderly way, one that breaks off has more pages than it gave.
    new_ends = now.paging_ends.keys() - then.paging_ends.keys() if run.item_count else set()
    if new_ends & _ABRUPT_ENDS and END_REACHED not in then.paging_ends:
        return "moved" if NOT_FOUND in new_ends else None
    return "fewer"


def _what_reads(rules: Rules) -> object:
    return rules.model_dump(include={"source", "extract", "transform", "fallback", "python"})


def _last_list_page(run: Run, rules: Rules) -> int | None:
    last = run.pages.filter(state=Page.State.DONE).order_by("id").only("parent_id").last()
    if last is None:
        return None
    return last.parent_id if rules.extract.follow and last.parent_id else last.pk


def _suspects(run: Run, failures: Sequence[Failure], last_list: int | None) -> list[Page]:
    """The run's first page comes first."""
    done, failed = (run.pages.filter(state=state).order_by("id") for state in (Page.State.DONE, Page.State.FAILED))
    ids = [last_list, *(item.page_id for item in list_items(run, limit=_OF_EACH_KIND, rejected=True))]
    for pages in (done[:1], done.exclude(reason=""), failed.exclude(body_digest=None)):
        ids += pages.values_list("id", flat=True)[:_OF_EACH_KIND]
    if emptied := [failure.field for failure in failures if failure.check in ("fill", "values")]:
        items = [(item.page_id, item.data) for item in list_items(run, limit=_ITEMS_SEARCHED) if not item.lost_json]
        for name in emptied[:5]:
            ids += (
                [page for page, data in items if is_blank(data.get(name or ""))][:1] or [items[0][0]] if items else []
            )
    ids += Page.objects.filter(id__in=ids).values_list("parent_id", flat=True)  # The field may be the list's.
    return list(Page.objects.filter(id__in=ids).defer("request").order_by("id"))


def _counterpart(page: Page, good: Run, *, is_list: bool) -> Page | None:
    same = good.pages.filter(request_digest=page.request_digest).exclude(body_digest=None).first()
    if same or is_list or page.parent_id is None:
        return same
    return Page.objects.filter(id__in=[item.page_id for item in list_items(good, limit=1)]).first()


def _open(page: Page, run: Run, reading: Reading) -> Document | None:
    try:
        return open_as_it_is(response, reading) if (response := stored_response(page, run.spider_id)) else None
    except PageError:
        return None
