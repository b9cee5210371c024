import pytest

from webcrawl.rules.values import dump_json
from webcrawl_alerts import watching
from webcrawl_alerts.matching import Matcher
from webcrawl_alerts.models import Alert
from webcrawl_datasets.models import Update
from webcrawl_datasets.reading import Change

FIELDS = ("id", "title", "price")


@pytest.fixture
def stock(shop):
    """Runs the spider over lamps at these prices."""

    def stock(*prices, fields=FIELDS, **keys):
        rows = [(at, f"Lamp {at}", price, "x")[: len(fields)] for at, price in enumerate(prices)]
        return shop.crawl(rows, [], fields, **keys)

    return stock


@pytest.fixture
def told(heard):
    def told():
        watching.read_changes()
        return [(one["title"], one["text"]) for letter in heard() for one in letter["alerts"]]

    return told


@pytest.fixture
def alert(api):
    return lambda when, **more: api("POST", "alerts/", {"spider": "shop", "when": when, **more}, role="editor")


@pytest.mark.parametrize(
    ("when", "amount", "unit", "matched", "passed"),
    [
        ("fell", 10, "percent", [(1.1, 0.99), ("£1,200.00", "£999"), (-10, -11)], [(100, 90.01), (9, None), (1, 2)]),
        ("fell", None, "percent", [(2, 1.99), (10**400, 1)], [("5", 5), (None, 1), (True, False), (5, "sold out")]),
        ("rose", 0.2, "amount", [(0.1, 0.3)], [(0.1, 0.29), ([1], [2])]),
        ("rose", 50, "percent", [(0, 1), (2, 3)], [(2, 2.9)]),
        ("below", 20, "percent", [(20, 19), (None, 5)], [(19, 18), (25, 20)]),
        ("above", 0, "percent", [(0, 3)], [(1, 3)]),
    ],
)
def test_numbers_are_compared_as_a_person_would(when, amount, unit, matched, passed):
    matcher = Matcher(Alert(when=when, field="v", amount=amount, unit=unit), [])
    changes = {at: [dump_json({"v": value}) for value in pair] for at, pair in enumerate(matched + passed)}
    found = [at for at, pair in changes.items() if matcher.match(Change(2, at, "changed", b"", *pair, "", 1))]
    assert found == list(range(len(matched)))


def test_each_run_after_the_alert_is_one_message_with_old_and_new_values(stock, alert, told, api, monkeypatch):
    monkeypatch.setattr(watching, "_CHUNK", 5)
    stock(*[200] * 14)
    stock(*[100] * 14)
    body = {"spider": "shop", "when": "fell", "field": "price", "amount": 10}
    assert api("POST", "alerts/preview/", body)["count"] == 14
    made = alert(**body)
    assert (api("PUT", f"alerts/{made['id']}/", made), told()) == (made, [])
    stock(*[80] * 12, 95, 120)
    stock(40, *[80] * 11, 95, 120)
    (title, text), second = told()
    assert title == "shop: price fell by 10% or more (12 records)"
    assert (text.count("price 100 → 80 (-20.0%)"), text.endswith("\nand 2 more")) == (10, True)
    assert second[1] == "• Lamp 0: price 80 → 40 (-50.0%)"
    watching._report(
        Alert.objects.get(), Update.objects.latest("pk"), watching.Findings(count=1)
    )  # A slower scheduler.
    assert told() == []


def test_a_first_run_a_held_run_and_a_new_field_are_no_news(stock, alert, told, shop):
    stock()
    alert("added", only_field="title", only_test="contains", only_value="LAMP 4")
    alert("changed")
    shop.spider.datasets.all().delete()
    stock(*[5] * 40)
    assert stock(*[6] * 45, checks={"min_items": 50}).state == "held"
    stock(*[5] * 40, fields=(*FIELDS, "extra"))
    assert told() == []
    stock(*[5] * 41)
    assert told() == [("shop: new record, where title contains LAMP 4 (1 record)", "• Lamp 40: id: 40, price: 5")]


def test_a_paused_or_muted_alert_does_not_catch_up(stock, alert, told, api):
    stock(1, 2, 3)
    path = f"alerts/{alert('removed', condition='price > 1')['id']}/"
    api("PATCH", path, {"enabled": False})
    stock(1, 2)
    api("PATCH", path, {"enabled": True})
    mute = api("POST", "mutes/", {"spider": "shop"})
    stock(1)
    assert told() == []
    api("DELETE", f"mutes/{mute['id']}/")
    assert (told(), [one["text"] for one in api("GET", "incidents/")["results"]]) == ([], ["• Lamp 1: id: 1, price: 2"])


def test_an_alert_that_cannot_work_says_so_once(stock, alert, told):
    stock(1)
    alert("changed", condition="title > 3")
    stock(2)
    stock(2)
    stock(3)
    [(title, text)] = told()
    assert (title.startswith("An alert does not work"), "Lamp 0" in text) == (True, True)


def test_a_spider_without_a_key_is_given_one(stock, alert, api, shop):
    stock(10, 20, key=[])
    body = {"spider": "shop", "when": "fell", "field": "price"}
    assert "has no key" in api("POST", "alerts/preview/", body)["problem"]
    alert(**body, key="title")
    assert (api("POST", "alerts/preview/", body)["problem"], shop.spider.versions.count()) == ("", 2)
    stock(10, 15, key=["title"])
    assert api("POST", "alerts/preview/", body)["count"] == 1


def test_a_bad_alert_is_refused_with_the_remedy(stock, api):
    stock("dear")
    refusals = {
        "Say when": {},
        "price": {"when": "changed", "field": "prize"},
        "holds no numbers": {"when": "fell", "field": "price"},
        "Enter the limit": {"when": "below", "field": "id"},
        "not a number": {"when": "below", "field": "id", "amount": 10**400},
        "no methods": {"when": "added", "condition": "title.lower()"},
        "no channel": {"when": "added", "channel": "a\0"},
        "Enter the number": {"when": "added", "only_field": "id", "only_test": "less"},
    }
    for said, body in refusals.items():
        assert said in api("POST", "alerts/", {"spider": "shop", **body}, expect=400)["detail"]
    api("POST", "alerts/", {"spider": "shop", "when": "added"}, role="viewer", expect=403)
