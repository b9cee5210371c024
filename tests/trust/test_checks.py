from random import Random

import pytest

from webcrawl.rules.checks import Figures, failed_checks
from webcrawl.rules.loading import load_rules
from webcrawl.rules.schema import Checks


def failing(before, now, *, is_complete=True, checks=None, **figures):
    """Each is a count of items, and how many of them have a price."""
    baseline = Figures(1, before[0], {"id": before[0], "price": before[1]}, is_complete=True)
    run = Figures(2, now[0], {"id": now[0], "price": now[1]}, is_complete=is_complete, **figures)
    return [failure.check for failure in failed_checks(Checks.model_validate(checks or {}), run, baseline)]


@pytest.mark.parametrize(
    ("before", "now", "given", "checks"),
    [
        ((20, 20), (9, 9), {}, ["max_drop"]),
        ((20, 20), (10, 10), {}, []),
        ((19, 19), (1, 1), {}, []),
        ((100, 100), (5, 5), {"is_complete": False}, []),
        ((100, 100), (5, 5), {"checks": {"max_drop": 1}}, []),
        ((100, 100), (85, 85), {"checks": {"max_drop": 0.1}}, ["max_drop"]),
        ((1, 1), (1, 0), {}, ["fill"]),
        ((100, 100), (100, 50), {}, []),
        ((100, 100), (100, 49), {}, ["fill"]),
        ((50, 3), (50, 0), {}, []),
        ((10**6, 500), (10**6, 100), {}, ["fill"]),
        ((100, 80), (2, 0), {"is_complete": False}, []),
        ((100, 80), (10, 0), {"is_complete": False}, ["fill"]),
        ((100, 100), (100, 10), {"incomplete": 90}, []),
        ((100, 100), (100, 0), {"checks": {"fill": {"price": 0}}}, []),
        ((100, 100), (100, 0), {"checks": {"fill": False}}, []),
        ((100, 85), (100, 85), {"checks": {"fill": 0.9}}, ["fill"]),
        ((10, 10), (2, 2), {"rejected": 8}, ["rejected"]),
    ],
)
def test_a_run_beside_its_baseline(before, now, given, checks):
    assert failing(before, now, **given) == checks


def test_luck_alone_rarely_holds_a_run():
    random, held = Random(7), 0
    for _ in range(2000):
        share, items = random.choice([0.02, 0.1, 0.3, 0.9]), random.choice([30, 100, 300])
        before, now = (sum(random.random() < share for _ in range(items)) for _ in range(2))
        held += bool(failing((items, before), (items, now)))
    assert held <= 10


def test_a_misspelt_field_is_pointed_out():
    rules = "source: {url: 'http://a.example'}\nextract: {fields: {price: b}}\nchecks: {fill: {prise: 0.9}}"
    assert "Did you mean 'price'?" in str(load_rules(rules).notices[0])
