"""An install that has been in use for long: many spiders and runs, and all that they leave behind."""

import time
from datetime import timedelta

from django.db import connection
from django.db.models import Model
from django.test import Client
from django.utils import timezone

from benchmarks.sites import HOSTS
from webcrawl.rules.schema.output import Output
from webcrawl.rules.values import digest
from webcrawl_accounts.models import Event, User
from webcrawl_alerts.models import Alert, Channel, Incident, Message
from webcrawl_crawling.accepting import accept_run
from webcrawl_datasets.models import Dataset, Update
from webcrawl_deliveries.models import Delivery
from webcrawl_deliveries.outbox import enqueue
from webcrawl_monitoring.counting import BUCKETS, add_totals
from webcrawl_runs.models import LogLine, Page, Run
from webcrawl_schedules.models import Firing, Origin
from webcrawl_schedules.services import create_schedule
from webcrawl_schedules.timing import Timing
from webcrawl_spiders.services import save_spider

TOTALS = dict.fromkeys(
    [("runs", "succeeded"), ("requests", "2xx"), ("bytes", ""), *(("latency", one) for one in ("sum", *BUCKETS[:8]))], 9
)


def copy(row: Model, **changes: object) -> Model:
    values = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
    return type(row)(**values | {"id": None} | changes)


class Crowd:
    """Copies of the spider `big` and its run. All that could be called is at `port`."""

    def __init__(self, admin: Client, port: int) -> None:
        self.admin, self.port, self.hook = admin, port, f"http://{HOSTS[0]}:{port}/"
        Run.objects.update(started_at=timezone.now(), finished_at=timezone.now())
        self.run = accept_run(1, "a benchmark")
        self.dataset, self.update = Dataset.objects.get(), Update.objects.get()
        output = Output.model_validate({"type": "webhook", "url": self.hook})
        enqueue(self.run.spider, output, self.update, is_complete=True)
        Delivery.objects.update(state="delivered", finished_at=timezone.now())
        self.delivery, self.spiders = Delivery.objects.get(), 0

    def grow(self, spiders: int, runs: int) -> None:
        """By this many. `big` gets a tenth of the runs."""
        numbers, text = range(self.spiders, self.spiders + spiders), self.run.version.text
        self.spiders += spiders
        for number in numbers[: max(2, spiders // 25)]:
            self._add_settings(f"n{number}", number)
            save_spider(text + "\n" * (number + 1), None, self.run.spider)
        versions = [self.run.version, *(save_spider(text.replace("big", f"s{n}"), None) for n in numbers)]
        Dataset.objects.bulk_create(copy(self.dataset, spider_id=one.spider_id) for one in versions[1:])
        schedules = {one.spider_id: create_schedule(one.spider, Timing(cron="0 0 29 2 *"), {}) for one in versions}
        for one in versions:
            Alert.objects.create(spider=one.spider, when="changed")
            add_totals(one.spider, TOTALS)
        owners = [versions[1 + n // 10 % spiders if n % 10 else 0] for n in range(runs)]
        if connection.vendor == "postgresql":  # Django takes long to build these inserts.
            connection.cursor().execute("SET idle_in_transaction_session_timeout = 0")
        made = Run.objects.bulk_create(
            copy(self.run, spider_id=one.spider_id, version_id=one.pk, state="held" if n % 97 == 1 else self.run.state)
            for n, one in enumerate(owners)
        )
        now = timezone.now()
        Origin.objects.bulk_create(Origin(run=run, schedule=schedules[run.spider_id]) for run in made)
        Firing.objects.bulk_create(
            Firing(schedule=schedules[run.spider_id], slot_at=now - timedelta(seconds=n), recorded_at=now, run=run)
            for n, run in enumerate(made)
        )
        self._add_results(made)
        self._add_history(made)
        if connection.vendor == "postgresql":  # As it would have done by itself, had the install grown over time.
            connection.cursor().execute("VACUUM ANALYZE")

    def _add_settings(self, name: str, number: int) -> None:
        User.objects.create(username=name)
        proxies = "\n".join(f"http://{host}:{self.port}" for host in HOSTS[: 2 + number])
        for path, body in {
            "tokens": {},
            "secrets": {"value": "a secret", "hosts": [HOSTS[0]]},
            "destinations": {"type": "webhook", "uri": self.hook},
            "channels": {"type": "webhook", "settings": {"url": self.hook}},
            "proxy-pools": {"proxies": proxies, "check_seconds": 0},
            "agent-pools": {"agents": "Mozilla/5.0"},
            "templates": {"spider": "big"},
        }.items():
            self._post(path, {"name": name, **body})
        self._post("hosts", {"host": f"{name}.example", "rate_limit": 2})
        self._post("mutes", {})  # Of everything, so that the server spends no time on sending.

    def _post(self, path: str, body: dict[str, object]) -> None:
        answer = self.admin.post(f"/api/v1/{path}/", body, content_type="application/json")
        assert answer.status_code < 300, (path, answer.text)

    def _add_results(self, runs: list[Run]) -> None:
        """An update and a delivery for each run, and for the first run half as many pages."""
        datasets = dict(Dataset.objects.values_list("spider_id", "pk"))
        updates = Update.objects.bulk_create(
            copy(self.update, dataset_id=datasets[run.spider_id], generation=-run.pk, run_id=run.pk) for run in runs
        )
        Delivery.objects.bulk_create(
            copy(self.delivery, spider_id=run.spider_id, run_id=run.pk, update_id=update.pk, target=str(run.spider_id))
            for run, update in zip(runs, updates, strict=True)
        )
        page = {"run": self.run, "context_digest": b"", "host": "example.com", "due_at": 0, "fetched_at": time.time()}
        ends = [{"state": "failed", "status": 404, "cause": "http_404"}, *[{"state": "done", "status": 200}] * 49]
        Page.objects.bulk_create(
            Page(request_digest=digest(run.pk), url=f"http://example.com/{run.pk}", **page, **ends[n % 50])
            for n, run in enumerate(runs[::2])
        )

    def _add_history(self, runs: list[Run]) -> None:
        now, channel = timezone.now(), Channel.objects.earliest("pk")
        LogLine.objects.bulk_create(LogLine(run=run, at=now, level="info", text="Started.") for run in runs)
        Event.objects.bulk_create(
            Event(user="n0", via="browser", kind="run", action=f"started run {run.pk}", spider="big", outcome="done")
            for run in runs
        )
        incident = {"kind": Incident.CHANGES, "severity": "info", "title": "Prices changed", "closed_at": now}
        incidents = Incident.objects.bulk_create(
            Incident(spider_id=run.spider_id, subject=str(run.pk), path=f"/runs/{run.pk}/", **incident)
            for run in runs[::7]
        )
        Message.objects.bulk_create(Message(incident=one, channel=channel, state="sent") for one in incidents)
