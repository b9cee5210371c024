import re
from dataclasses import replace

import pytest

from tests.support import changing_shop
from tests.support.runs import items
from webcrawl.errors import Conflict
from webcrawl_accounts.models import Event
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


@pytest.fixture
def held(shop, run_shop):
    """The list and its titles are renamed, its prices are gone, and one title is new."""
    del shop.products[10:]
    run_shop()
    shop.products[3] = replace(shop.products[3], finish="Gilded")
    shop.edit = lambda _, text: re.sub(
        r'<p class="price">.*?</p>', "", text.replace('class="product"', 'class="tile"').replace("h2>", "h3>")
    )
    return run_shop()


def test_a_value_that_differs_from_before_is_shown_first(held):
    [title] = [mend for mend in propose(held, held.version).mends if mend.label == "title"]
    assert [one.before != one.mended for one in title.examples] == [True, False, False, False, False]


def test_rules_that_were_mended_in_part_get_the_rest_of_the_repair(held, shop, run_shop):
    again = run_shop(shop.rules.replace("article.product", "article.tile"))
    repair = propose(again, again.version)
    assert ([one.label for one in repair.mends], [one.label for one in repair.refusals]) == (
        ["title", "url"],
        ["price"],
    )
    assert "article.tile" in repair.text
    assert "h2" not in repair.text


def test_editing_by_hand_starts_from_the_repair_and_saves_nothing(held, client):
    assert 'name="as_draft"' in client.post(f"/runs/{held.pk}/repair/").text
    form = {"rules": propose(held, held.version).text, "based_on": 1, "as_draft": ""}
    editor = client.post("/spiders/demo-shop/edit/", form)
    assert (editor.status_code, "title: h3" in editor.text, held.spider.versions.count()) == (200, True, 1)
    assert "without saving" in Event.objects.latest("pk").action


def test_accepting_a_run_without_items_asks_first(held, client):
    assert "Accept anyway" in client.get(f"/runs/{held.pk}/").text
    assert "Empty the dataset?" in client.post(f"/runs/{held.pk}/accept/").text
    assert held.spider.runs.filter(state="held").exists()
    assert "without confirming" in Event.objects.latest("pk").action
    client.post(f"/runs/{held.pk}/accept/", {"confirmed": ""})
    assert not held.spider.runs.filter(state="held").exists()
