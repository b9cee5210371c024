import json
import logging

import pytest

from tests.support.runs import start, work_together
from tests.support.site import Reply
from webcrawl import config, logs
from webcrawl_crawling import shifts


@pytest.fixture
def events(caplog):
    caplog.handler.setFormatter(logs.JsonLines())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def test_a_runs_start_lost_pages_and_end_carry_spider_and_run(site, crawl, events):
    run = crawl(site.serve("/", Reply(status=404)), {"t": "h1"})
    assert {(event["spider"], event["run"]) for event in events()} == {(run.spider.name, run.pk)}
    said = [(event["level"], event["message"].split()[0]) for event in events()]
    assert said == [("info", "Started,"), ("warning", "Failed:"), ("warning", "Ended")]


def test_an_unexpected_error_names_its_run_and_no_secret(site, db, events, monkeypatch):
    def fail(*_):
        raise KeyError("redis://:" + "s3cr3t" + "@host/0")

    monkeypatch.setattr(shifts, "Obtainer", fail)
    [run] = work_together(start(site.url(), {"t": "h1"}))
    [error] = [event for event in events() if "exception" in event]
    assert (error["spider"], error["run"], "REDACTED@host" in error["exception"]) == (run.spider.name, run.pk, True)
    assert events()[-1]["message"].startswith("Paused: webcrawl failed")


@pytest.mark.parametrize(
    "text",
    [
        "http://user:s3cr3t@proxy:8080 refused",
        "Failed: https://a.example/list?page=2&api_key=s3cr3t: HTTP 500",
        "https://hooks.slack.com/services/T0/B0/s3cr3t",
        "{'Authorization': 'Basic s3cr3t'}",
        "Cookie: a=1; b=s3cr3t",
        '{"password": "s3cr3t"}',
        "Internal Server Error: /setup/s3cr3t/",
    ],
)
@pytest.mark.parametrize("formatter", [logs.Text(), logs.JsonLines()])
def test_no_secret_is_written(formatter, text):
    line = formatter.format(logging.makeLogRecord({"msg": text, "levelname": "ERROR"}))
    assert "s3cr3t" not in line
    assert "REDACTED" in line


def test_crawled_text_stays_on_its_line():
    record = {"msg": "a\nb\x1b[2J", "levelname": "INFO", "name": "webcrawl.runs", "spider": "shop", "run": 7}
    assert logs.Text().format(logging.makeLogRecord(record)).endswith(r"webcrawl.runs spider=shop run=7: a\nb\x1b[2J")


def test_a_bad_setting_names_the_choices(monkeypatch):
    monkeypatch.setenv("WEBCRAWL_LOG_FORMAT", " JSON")
    monkeypatch.setenv("WEBCRAWL_LOG_LEVEL", "loud")
    assert config.log_format() == "json"
    with pytest.raises(config.ConfigError, match="WEBCRAWL_LOG_LEVEL is info, debug, warning or error"):
        config.log_level()
