import json
from dataclasses import replace

import pytest

from tests.support.runs import items
from tests.support.site import Reply, redirect
from tests.trust.job_board import JOBS, board, changed, framed, instead_of
from webcrawl_crawling.accepting import accept_run
from webcrawl_datasets.models import Dataset
from webcrawl_repairs.services import propose, read_again
from webcrawl_runs.services import start_run
from webcrawl_spiders.services import save_spider, server_spiders

FIELDS = {"title": "a", "url": "a | abs_url", "city": "span", "pay": ".pay | int"}
LIST = {
    "source": {"url": "@/jobs", "pagination": {"selector": ".on"}},
    "extract": {"selector": ".job", "fields": FIELDS},
    "key": ["url"],
}
PERKS = {"selector": ".perk", "fields": {"name": "b", "days": "i | int"}}
INTO = LIST | {"extract": LIST["extract"] | {"follow": {"field": "url", "into": "perks", "extract": PERKS}}}
NUMBERED = LIST | {"source": {"url": "@/jobs?p={page}", "pagination": {}}}
API = {
    "source": {"type": "api", "url": "@/api", "pagination": {"path": "$.next", "param": "p"}},
    "extract": {"root": "jobs", "fields": {name: name for name in JOBS[0]}},
}
SITEMAP = {"source": {"type": "sitemap", "url": "@/sitemap.xml"}, "extract": {"fields": {"title": "h1"}}}
TABLE = {"source": {"url": "@/table"}, "extract": {"table": "#all"}}
FALLBACK = {
    "source": API["source"],
    "extract": {"root": "jobs", "fields": dict.fromkeys(FIELDS, "title") | {"pay": "x"}},
}
ONE_PAY = changed(r"£\d+", "£0")


@pytest.fixture
def run_board(site, work):
    def run_board(rules, answer=board):
        site.fallback = answer
        rules = {"name": "jobs", **rules, "runtime": {"rate_limit": 0, **rules.get("runtime", {})}}
        version = save_spider(json.dumps(rules).replace("@/", site.url()), None, server_spiders().first())
        return work(start_run(version, {}, None))

    return run_board


BREAKAGES = {
    "one value": (LIST, ONE_PAY, "redesign", "pay had 24 different values, and now 100%"),
    "few keys": (LIST, changed(r"/job/\d?(\d)", r"/job/\1"), "redesign", "14 of 24 items repeat a key"),
    "a column gone": (TABLE, changed("Pay", "Salary"), "redesign", "Pay was filled in 100% of records, now 0%"),
    "soft 404s": (SITEMAP, instead_of("/job/", framed("<h1>Page not found</h1>")), "moved", "title had 24"),
    "dead links": (SITEMAP, instead_of("/job/", Reply("", 404)), "moved", "0 items"),
    "sent to the list": (INTO, instead_of("/job/", redirect("/jobs")), "moved", "perks was filled"),
    "a 404 in mid-list": (LIST, instead_of("p=2", Reply("", 404)), "moved", "8 items"),
    "an empty page in mid-list": (LIST, instead_of("p=2", framed("<ol></ol>")), "", "8 items"),
    "page numbers ignored": (NUMBERED, lambda asked: board(replace(asked, target=asked.path)), "", "8 items"),
    "a refused key": (API, instead_of("/api", {"error": "Invalid API key"}), "login", "Invalid API key"),
    "really fewer": (NUMBERED, lambda asked: board(asked, JOBS[:8]), "fewer", "8 items"),
    "really fewer on one page": (
        LIST | {"source": {"url": "@/jobs"}, "checks": {"min_items": 5}},
        changed(r'<li class=job><a href="/job/[2-7].*?£\d+</span>', ""),
        "fewer",
        "2 items",
    ),
    "really none": (LIST, lambda asked: board(asked, []), "fewer", "0 items"),
    "an unknown notice": (LIST, changed("<li class=job.*Next</a>", "</ol>We are refitting."), "", "0 items"),
}


@pytest.mark.parametrize("name", BREAKAGES)
def test_a_breakage_is_stopped_and_named(run_board, name):
    rules, answer, diagnosis, words = BREAKAGES[name]
    good, run = run_board(rules), run_board(rules, answer)
    assert (run.report.diagnosis, Dataset.objects.get().run_id) == (diagnosis, good.pk), run.reason
    assert words in run.reason


REDESIGNS = {
    "a badge in a field's place": (LIST, changed("</a><span", "</a><span>New</span><span")),
    "fields that swap places": (LIST, changed("(<span class=city.*?</span>)(<span.*?</span>)", r"\2\1")),
    "a number becomes an object": (API, changed(r'"pay": (\d+)', r'"pay": {"amount": \1, "unit": "GBP"}')),
    "a cursor renamed": (API, changed('"next"', '"nextPage"')),
    "a table's id": (TABLE, changed("id=all", "id=list")),
    "a field of into": (INTO, changed("<(/?)i>", r"<\1em>")),
    "with a limit": (LIST | {"runtime": {"max_items": 20}}, changed("class=pay", "class=wage")),
    "with a poor fallback": (LIST | {"fallback": [FALLBACK]}, changed("class=job", "class=offer")),
}


@pytest.mark.parametrize("name", REDESIGNS)
def test_a_redesign_is_held_and_mended(run_board, work, name):
    rules, answer = REDESIGNS[name]
    good, held = run_board(rules), run_board(rules, answer)
    assert (held.state, held.report.diagnosis) == ("held", "redesign")
    run = work(read_again(held, None, rules=propose(held, held.version).text))
    assert (run.state, items(run)) == ("succeeded", items(good))


@pytest.mark.parametrize(
    "fields", [FIELDS | {"city": {"value": "UK"}}, FIELDS | {"city": ".pay"}, {"url": FIELDS["url"]}]
)
def test_the_values_of_an_edited_field_are_not_held_against_it(run_board, fields):
    run_board(LIST)
    assert run_board(LIST | {"extract": {"selector": ".job", "fields": fields}}).state == "succeeded"


def test_a_field_may_be_exempt(run_board):
    run_board(LIST)
    assert run_board(LIST | {"checks": {"fill": {"pay": 0}}}, ONE_PAY).state == "succeeded"


def test_a_part_of_a_site_may_be_all_alike(run_board):
    run_board(LIST)
    assert run_board(LIST | {"runtime": {"max_items": 22}}, changed("city>[^<]*", "city>Oslo")).state == "succeeded"


def test_what_was_accepted_in_a_partial_run_holds_no_later_one(run_board):
    good, limited, unpaid = run_board(LIST), LIST | {"runtime": {"max_items": 10}}, changed("class=pay", "")
    accept_run(run_board(limited, unpaid).pk, "someone")
    assert run_board(limited, unpaid).state == "succeeded"
    assert f"fewer than run {good.pk}'s 24" in run_board(LIST, lambda asked: board(asked, JOBS[:3])).reason


def test_a_small_run_does_not_wear_the_baseline_down(run_board):
    for most in (20, 1):
        run_board(LIST | {"runtime": {"max_items": most}})
    assert run_board(LIST | {"runtime": {"max_items": 3}}, changed("class=pay", "")).state == "held"
