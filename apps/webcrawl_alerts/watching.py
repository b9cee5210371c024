"""Reads each dataset's change feed for its alerts. A bookmark moves in the transaction that queues the message."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Now
from django.urls import reverse

from webcrawl.rules.phrases import plural
from webcrawl_alerts.incidents import enqueue
from webcrawl_alerts.matching import Match, Matcher, describe
from webcrawl_alerts.models import Alert, Bookmark, Channel, Incident
from webcrawl_alerts.sampling import Sample, blind_spot, is_keyless
from webcrawl_datasets.models import Update
from webcrawl_datasets.reading import Change, list_changes
from webcrawl_monitoring.troubles.runs import dataset_label

LISTED = 10
PREVIEW_RUNS = 10
PREVIEW_CHANGES = 2000
_CHUNK = 500


@dataclass
class Findings:
    first: list[Match] = field(default_factory=list)
    count: int = 0
    read: int = 0
    runs: int = 0
    problem: str = ""

    def add(self, alert: Alert, update: Update, most: int | None = None) -> None:
        matcher = Matcher(alert, update.dataset.key or [])
        for change in islice(_changes(update, matcher.kind), most):
            self.read += 1
            if match := matcher.match(change):
                self.count += 1
                self.first += [match] * (len(self.first) < LISTED)
        self.problem, self.runs = self.problem or matcher.problem, self.runs + 1


def preview(alert: Alert, sample: Sample, *, gets_key: bool = False) -> Findings:
    """What it would have found in the latest runs."""
    updates = Update.objects.filter(dataset__spider=alert.spider, generation__gt=Bookmark.FIRST)
    findings = Findings(problem=blind_spot(alert, sample.dataset, lacks_key=sample.needs_key and not gets_key))
    for update in updates.select_related("dataset").order_by("-pk")[:PREVIEW_RUNS]:
        if findings.read < PREVIEW_CHANGES:
            findings.add(alert, update, PREVIEW_CHANGES - findings.read)
    return findings


def unread() -> QuerySet[Any]:
    """Each alert and dataset, with the generation that was read and the latest."""
    mark = Bookmark.objects.filter(alert=OuterRef("pk"), dataset=OuterRef("of")).values("generation")
    pairs = Alert.objects.filter(enabled=True).annotate(
        of=F("spider__datasets"), latest=F("spider__datasets__generation")
    )
    behind = pairs.annotate(read=Coalesce(Subquery(mark), Bookmark.FIRST)).filter(latest__gt=F("read"))
    return behind.values_list("pk", "of", "read", "latest")


def read_changes() -> None:
    for alert_id, dataset_id, read, latest in list(unread()):
        updates = Update.objects.filter(dataset=dataset_id, generation__gt=read, generation__lte=latest)
        for update in list(updates.select_related("dataset").order_by("generation")):
            if alert := Alert.objects.filter(pk=alert_id).select_related("spider").first():
                dataset = update.dataset
                findings = Findings(problem=blind_spot(alert, dataset, lacks_key=is_keyless(dataset)))
                try:
                    findings.add(alert, update)
                except (ArithmeticError, ValueError) as error:  # One odd value must not stop every alert after it.
                    findings.problem = f"Run {update.run_id} could not be read to its end: {error}"
                _report(alert, update, findings)


def _changes(update: Update, kind: str) -> Iterator[Change]:
    left, after = getattr(update, kind), (update.generation, 0)
    while left > 0 and (
        chunk := list_changes(update.dataset, after=after, until=update.generation, kind=kind, limit=_CHUNK)
    ):
        yield from chunk
        left, after = left - len(chunk), (update.generation, chunk[-1].id)


@transaction.atomic
def _report(alert: Alert, update: Update, findings: Findings) -> None:
    if not (now := Alert.objects.select_for_update().filter(pk=alert.pk, enabled=True).first()):
        return
    mark, _ = Bookmark.objects.get_or_create(alert=alert, dataset=update.dataset)
    if not Bookmark.objects.filter(pk=mark.pk, generation__lt=update.generation).update(generation=update.generation):
        return
    name = f"{dataset_label(alert.spider.name, update.dataset.params)}: {describe(alert)}"
    if findings.count:
        title = f"{name} ({plural(findings.count, 'record')})"
        _record(now, title, _listing(findings), "See the changes", _changes_path(alert, update))
    if findings.problem and not now.problem:
        _record(now, f"An alert does not work. {name}", findings.problem, "Edit it", reverse("alert", args=[alert.pk]))
    # A run with nothing to judge does not show that a problem has gone.
    problem = findings.problem or (now.problem if alert.condition and not findings.read else "")
    Alert.objects.filter(pk=alert.pk).update(problem=problem, matched_at=Now() if findings.count else now.matched_at)


def _record(alert: Alert, title: str, text: str, remedy: str, path: str) -> None:
    about = {"kind": Incident.CHANGES, "subject": alert.pk, "severity": alert.severity, "spider_id": alert.spider_id}
    incident = Incident.objects.create(**about, title=title, text=text, remedy=remedy, path=path, closed_at=Now())
    channels = [alert.channel] if alert.channel else [one for one in Channel.objects.all() if one.takes(alert.severity)]
    enqueue([(incident, channel) for channel in channels])


def _listing(findings: Findings) -> str:
    lines = ["• " + ": ".join(filter(None, [one.name, one.detail])) for one in findings.first]
    if more := findings.count - len(lines):
        lines.append(f"and {more:,} more")
    return "\n".join(lines)


def _changes_path(alert: Alert, update: Update) -> str:
    query = {"run": update.run_id, "kind": Matcher(alert, []).kind, "field": alert.field}
    query["dataset"] = update.dataset.name if update.dataset.params else ""
    return f"{reverse('changes', args=[alert.spider.name])}?{urlencode({k: v for k, v in query.items() if v})}"
