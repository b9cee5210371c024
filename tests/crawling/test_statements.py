import random

import pytest
from django.db.models.functions import Now
from django.utils import timezone

from webcrawl.db.polling import polled
from webcrawl.db.statements import Statement
from webcrawl_storage.models import Turn

pytestmark = pytest.mark.usefixtures("db")

SAMPLES = {
    "bigint": [0, -1, 2**63 - 1, -(2**63), 70_000],
    "integer": [0, -1, 2**31 - 1, 404],
    "float8": [0.0, -1.5, 1e300, 1798761600.123456],
    "boolean": [True, False],
    "text": ["", "NULL", '{"a,b"}\\', "é 漢 🙂", "x" * 70_000],
    "bytea": [b"", b"\0", b"\xff\xff\xff\xff", bytes(range(256))],
}


@pytest.mark.parametrize("seed", range(10))
def test_a_batch_comes_back_as_it_went_in(seed):
    chance = random.Random(seed)
    choices = [[*values, *[None] * chance.randrange(2)] for values in SAMPLES.values()]
    rows = [(place, *map(chance.choice, choices)) for place in range(chance.choice([1, 2, 129, 300]))]
    columns = ", ".join(f"a_{kind} {kind}" for kind in SAMPLES)
    assert Statement("SELECT * FROM :batch ORDER BY place", f"place integer, {columns}")(rows) == rows


def test_a_polled_query_sees_new_rows_and_the_time_of_each_call():
    @polled
    def over(holder):
        return Turn.objects.filter(holder=holder, until__lte=Now()).values_list("pk", flat=True)

    assert over("100% a") == []
    Turn.objects.create(pk=1, holder="100% a", until=timezone.now().replace(microsecond=0))
    assert (over("100% a"), over("b")) == ([1], [])
    Turn.objects.update(until=timezone.now().replace(year=2400, day=1))
    assert over("100% a") == []
