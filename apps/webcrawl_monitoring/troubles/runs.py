"""Runs that wait for a person."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast

from webcrawl.rules.phrases import shorten
from webcrawl.rules.secrets_in_text import names_a_secret
from webcrawl.rules.values import as_text
from webcrawl_datasets.models import Dataset
from webcrawl_monitoring.troubles.base import Kind, Severity, Trouble
from webcrawl_runs.models import Run

State = Run.State
_BAD = (State.HELD, State.FAILED)
_WORDING = {
    State.HELD: (Kind.RUN_HELD, Severity.WARNING, "is held", "Review the run"),
    State.FAILED: (Kind.RUN_FAILED, Severity.CRITICAL, "failed", "See what failed"),
}


def server_runs() -> QuerySet[Run]:
    return Run.objects.filter(foreground=False, is_canary=False)


def params_label(params: Mapping[str, Any]) -> str:
    """Alerts carry it to other services, so it leaves out what may be a credential."""
    shown = (f"{name}={as_text(value)}" for name, value in params.items() if not names_a_secret(name))
    return shorten(", ".join(shown), 60)


def dataset_label(spider: str, params: Mapping[str, Any]) -> str:
    return f"{spider} ({shown})" if (shown := params_label(params)) else spider


def bad_runs() -> Iterator[Trouble]:
    """Each dataset's last run with a verdict. One that is retried keeps its verdict, and one that is discarded ends
    the trouble; a run that was cancelled on its way says nothing about the site."""
    was_bad = Q(report_text__contains='"ended_as":"held"') | Q(report_text__contains='"ended_as":"failed"')
    judged = (
        server_runs()
        .alias(report_text=Cast("report_data", TextField()))
        .filter(Q(state__in=_BAD) | was_bad, state__in=(*_BAD, *Run.ACTIVE, State.CANCELLED))
    )
    last = judged.values("spider", "dataset").annotate(last=Max("pk")).values("last")
    accepted = Dataset.objects.filter(spider=OuterRef("spider"), name=OuterRef("dataset"), run_id__gte=OuterRef("pk"))
    runs = Run.objects.filter(~Exists(accepted), pk__in=last).exclude(state=State.CANCELLED).order_by("-pk")
    for run in runs.values("pk", "state", "reason", "spider", "spider__name", "dataset", "params", "report_data"):
        state, text = run["state"], run["reason"]
        if state not in _BAD:
            state, text = run["report_data"]["ended_as"], "Its failed pages are being tried again."
        kind, severity, verb, remedy = _WORDING[State(state)]
        title = f"{dataset_label(run['spider__name'], run['params'])}: run {run['pk']} {verb}"
        subject = f"{run['spider']}:{run['dataset']}"
        yield Trouble(kind, subject, severity, title, shorten(text, 600), remedy, f"/runs/{run['pk']}/", run["spider"])


def stopped_runs() -> Iterator[Trouble]:
    """A run that a person paused has no reason."""
    paused = server_runs().filter(state=State.PAUSED).exclude(reason="").order_by("-pk")
    for pk, reason, spider_id, name, params in paused.values_list("pk", "reason", "spider", "spider__name", "params"):
        title = f"{dataset_label(name, params)}: run {pk} paused itself"
        yield Trouble(
            Kind.RUN_STOPPED,
            str(pk),
            Severity.CRITICAL,
            title,
            shorten(reason, 600),
            "Open the run",
            f"/runs/{pk}/",
            spider_id,
        )
