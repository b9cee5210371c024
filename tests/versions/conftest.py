import pytest

from tests.support.changing_shop import ChangingShop


@pytest.fixture
def shop(site):
    return ChangingShop(site)


@pytest.fixture
def run_rules(work):
    from tests.support.runs import assert_accounted_for
    from webcrawl_runs.services import start_run
    from webcrawl_spiders.services import save_spider

    def run_rules(text, spider=None, **manner):
        run = work(start_run(save_spider(text, None, spider), {}, None, **manner))
        assert_accounted_for(run)
        return run

    return run_rules
