import pytest

from tests.support.changing_shop import ChangingShop


@pytest.fixture
def shop(site):
    return ChangingShop(site)


@pytest.fixture
def run_shop(work, shop):
    from webcrawl_runs.services import start_run
    from webcrawl_spiders.services import save_spider, server_spiders

    def run_shop(rules=None):
        spider = server_spiders().first()
        version = spider.latest_version() if spider and not rules else save_spider(rules or shop.rules, None, spider)
        return work(start_run(version, {}, None))

    return run_shop
