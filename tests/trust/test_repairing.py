import pytest

from tests.support import changing_shop
from tests.support.runs import items
from webcrawl.errors import Conflict
from webcrawl_repairs.services import propose, read_again


@pytest.mark.parametrize("change", changing_shop.REDESIGNS, ids=lambda change: change.__name__)
def test_a_repaired_run_gives_the_true_records(shop, run_shop, work, change):
    run_shop()
    shop.churn()
    shop.redesign(change)
    held = run_shop()
    repair = propose(held, held.version)
    assert held.spider.versions.count() == 1
    run = work(read_again(held, None, rules=repair.text, based_on=1))
    assert (run.state, items(run), run.version.note) == ("succeeded", shop.truth, f"Repaired after run {held.pk}")
    with pytest.raises(Conflict, match="is newer"):
        propose(held, run.version)


def test_a_repair_needs_a_good_run_to_learn_from(shop, run_shop):
    shop.redesign(changing_shop.classes_renamed)
    held = run_shop()
    with pytest.raises(Conflict, match="learns from a good run"):
        propose(held, held.version)


def test_a_repair_does_not_replace_a_version_that_was_saved_meanwhile(shop, run_shop):
    run_shop()
    shop.redesign(changing_shop.field_moved)
    held = run_shop()
    text = propose(held, held.version).text
    run_shop(shop.rules + "  jitter: 0.1\n")
    with pytest.raises(Conflict, match="version 2"):
        read_again(held, None, rules=text, based_on=1)
