import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from tests.support.rules import cards
from tests.support.site import Reply, redirect
from webcrawl_crawling.deleting import delete_runs, delete_spider
from webcrawl_crawling.retrying import retry_run
from webcrawl_monitoring.counting import prune_totals
from webcrawl_monitoring.models import Total
from webcrawl_network.models import ProxyPool
from webcrawl_runs.services import start_run

DEPLOY = Path(__file__).parents[2] / "deploy"
LINKS = {"selector": "li", "follow": {"field": "_url", "extract": {"fields": {"title": "h1"}}}}


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").content.decode())
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


def counters(client):
    return {key: value for key, value in scrape(client).items() if re.search("_(total|bucket|count|sum)$", key[0])}


def promtool(*arguments, typed=None):
    if not (program := shutil.which("promtool")):
        pytest.skip("promtool (Debian's prometheus) is not installed")
    done = subprocess.run([program, *map(str, arguments)], input=typed, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def run(site, crawl):
    site.serve("/a", redirect("/moved"))
    site.serve("/moved", Reply(status=500), "<h1>A</h1>")
    site.serve("/b", Reply(status=404), "<h1>B</h1>")
    return crawl(site.serve("/", cards("a", "b")), {"name": "a", "_url": "a::attr(href)"}, **LINKS)


def test_every_request_is_counted_once(site, run, viewer):
    metrics, name = scrape(viewer), run.spider.name
    statuses = {key[2]: value for key, value in metrics.items() if key[0] == "crawler_requests_total"}
    assert statuses == {"2xx": 2, "3xx": 2, "4xx": 2, "5xx": 1}
    assert len(site.asked) == run.report.requests == metrics["crawler_request_latency_seconds_count",] == 7
    assert 0 < metrics["crawler_request_latency_seconds_sum",] < 7 * 30
    assert [metrics["crawler_pages_total", outcome, name] for outcome in ("done", "failed", "retried")] == [2, 1, 1]
    assert (metrics["crawler_items_total", name], metrics["crawler_runs_total", name, "partial"]) == (2, 1)
    assert metrics["crawler_bytes_total", name] == run.report.bytes > 0


def test_a_request_without_an_answer_counts_as_an_error(site, crawl, viewer):
    site.serve("/", Reply(b"not gzip", headers={"Content-Encoding": "gzip"}))
    run = crawl(site.url(), {"t": "h1"}, runtime={"retry_times": 0})
    assert scrape(viewer)["crawler_requests_total", run.spider.name, "error"] == 1


def test_no_counter_goes_down(run, work, viewer):
    before, spider = counters(viewer), run.spider
    for step in (
        lambda: retry_run(run.pk, "me"),
        lambda: work(run),
        lambda: delete_runs(spider, [run]),
        lambda: Total.objects.update(touched_at=0),
        prune_totals,
        lambda: delete_spider(spider),
    ):
        step()
        after = counters(viewer)
        assert all(after[key] >= value for key, value in before.items())
        before = after
    prune_totals()
    assert counters(viewer) == pytest.approx({key: value for key, value in before.items() if "latency" in key[0]})


def test_trends_give_each_runs_figures_and_a_cost_that_outlives_it(site, run, work, viewer):
    second, path = work(start_run(run.version, {}, None)), f"/api/v1/spiders/{run.spider.name}/trends/"
    newest = viewer.get(path, {"limit": 1}).json()
    [first] = viewer.get(newest["next"]).json()["results"]
    assert (newest["results"][0]["run"], newest["results"][0]["fill"]) == (second.pk, {"name": 1, "title": 1})
    assert (first["items"], first["success_rate"], first["cost"]["requests"]) == (2, 2 / 3, 7)
    assert first["fill"] == {"name": 1, "title": 0.5}
    delete_runs(run.spider, [run])
    assert viewer.get(path).json()["total_cost"]["requests"] == len(site.asked)
    for query in ({"dataset": "\0"}, {"cursor": "x"}, {"cursor": 1}):
        assert {viewer.get(one, query).status_code for one in (path, path.removeprefix("/api/v1"))} <= {200, 400}


def test_metrics_need_a_token(viewer):
    assert Client().get("/metrics").status_code == 401
    assert scrape(viewer)["crawler_active_workers",] == 0


def test_the_rules_and_the_dashboard_ask_for_metrics_and_labels_that_exist(run, viewer):
    ProxyPool.objects.create(name="eu")
    families = list(text_string_to_metric_families(viewer.get("/metrics").content.decode()))
    labels = {one.name: set(one.labels) for family in families for one in family.samples}
    labels["crawler_browser_seconds_total"] = {"spider"}  # No browser ran.
    assert "crawler_browser_seconds" in [family.name for family in families]
    queries = [*dashboard_queries(), (DEPLOY / "prometheus/alerts.yml").read_text()]
    for query in queries:
        used = re.findall(r"(crawler_\w+)(?:\{(.*?)\})?", query)
        for name, matchers in used:
            assert set(re.findall(r"(\w+)[=!]", matchers)) <= labels[name]
        assert set(re.findall(r"by \((\w+)\)", query)) <= labels[used[0][0]]


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    return [target["expr"].replace("$__rate_interval", "2m") for panel in panels for target in panel["targets"]]


def test_promtool_accepts_the_metrics_the_rules_and_the_dashboards_queries(run, viewer, tmp_path):
    promtool("check", "metrics", typed=viewer.get("/metrics").content.decode())
    promtool("test", "rules", DEPLOY / "prometheus/alerts_test.yml")
    rules = [{"record": f"panel_{at}", "expr": query} for at, query in enumerate(dashboard_queries())]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", DEPLOY / "prometheus/alerts.yml", tmp_path / "panels.yml")


def test_a_replay_costs_nothing(site, crawl, work):
    run = crawl(site.serve("/", "<h1>A</h1>"), {"t": "h1"})
    replay = work(start_run(run.version, {}, None, replays=run))
    assert (replay.item_count, replay.report.requests, replay.report.bytes) == (1, 0, 0)
