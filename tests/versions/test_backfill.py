import pytest

from webcrawl_datasets.reading import list_records
from webcrawl_runs.models import Body, Run
from webcrawl_spiders.services import save_spider


@pytest.fixture
def first(shop, run_rules):
    run = run_rules(shop.rules)
    save_spider(shop.rules.replace("stock:", "heading: h1\n        stock:"), None, run.spider)
    shop.site.asked.clear()
    return run


def headings(spider):
    return [record.data.get("heading") for record in list_records(spider.datasets.get(), limit=1000)]


def test_one_click_fills_a_new_field_from_stored_pages(first, shop, client, work):
    pages = [f"/spiders/demo-shop/{tab}" for tab in ("", "data/", "versions/", "edit/")]
    assert all("The data lacks the field heading" in client.get(page).text for page in pages)
    for _ in range(2):
        client.post("/spiders/demo-shop/versions/backfill/")
    run = work(Run.objects.get(replays=first.pk))
    assert (headings(first.spider), shop.site.asked) == ([one["title"] for one in shop.truth], [])
    assert not any("Backfill" in client.get(page).text for page in pages)
    assert "sends no request" in client.get(f"/runs/{run.pk}/").text


def test_pages_that_left_the_cache_are_named_beforehand_and_can_be_fetched(first, shop, client, call, work):
    gone = first.pages.filter(url__contains="product-")[:3]
    Body.objects.filter(digest__in=[bytes(page.body_digest) for page in gone]).delete()
    assert call("backfill/")["gone_pages"] == 3
    assert "3 of those pages are not in the page cache" in client.get("/spiders/demo-shop/data/").text
    (started,) = call("backfill/", {"fetches_missing": True})["runs"]
    assert started["replays"] == first.pk
    work(Run.objects.get(pk=started["id"]))
    assert (headings(first.spider), len(shop.site.pages)) == ([one["title"] for one in shop.truth], 3)
    assert "nothing to backfill" in call("backfill/", {}, 409)["detail"]


def test_a_new_link_to_follow_is_named_beforehand(first, shop, call):
    assert not call("backfill/")["asks_for_other_pages"]
    save_spider(shop.rules.replace("field: url", 'url: "{url}?more"'), None, first.spider)
    assert call("backfill/")["asks_for_other_pages"]
