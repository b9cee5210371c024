import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.rules import rules_for
from webcrawl_runs.services import start_run
from webcrawl_schedules.models import Schedule
from webcrawl_schedules.plain import DEFAULTS, KINDS
from webcrawl_schedules.services import create_schedule
from webcrawl_schedules.timing import checked_timing
from webcrawl_spiders.services import save_spider


@pytest.fixture
def version(db):
    return save_spider(json.dumps(rules_for("http://127.0.0.1/", {"t": "h1"}, params={"q": "a"})), None)


def test_lists_use_a_constant_number_of_queries(client, version):
    def queries_with_more(count):
        for _ in range(count):
            schedule = create_schedule(version.spider, checked_timing(every=60), {})
            schedule.firings.create(
                slot_at=schedule.next_at, recorded_at=schedule.next_at, run=start_run(version, {}, None)
            )
        with CaptureQueriesContext(connection) as queries:
            assert {client.get(path).status_code for path in ("/", "/schedules/", "/spiders/test/")} == {200}
        return len(queries)

    assert queries_with_more(1) == queries_with_more(12)


@pytest.mark.parametrize("odd", ["", "\0", "9" * 5000, "nan", "inf", "²", "<b>"], ids=lambda odd: repr(odd[:5]))
def test_odd_text_in_the_form_is_explained(client, version, odd):
    for kind in KINDS:
        form = dict.fromkeys([*DEFAULTS, "param.q"], odd) | {"kind": kind, "timezone": "UTC"}
        assert client.post("/schedules/new/?spider=test", form).status_code == 400
        assert "notice warning" in client.get("/schedules/preview/", form).text
    assert client.post("/schedules/new/?spider=test", DEFAULTS | {"timezone": odd}).status_code == 400
    assert client.get("/schedules/", {"q": odd, "page": odd}).status_code == 200
    assert not Schedule.objects.exists()
