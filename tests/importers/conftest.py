import pytest

from webcrawl.rules.yaml_text import dump_yaml


@pytest.fixture
def records(work):
    """Runs imported rules in the real engine, as the YAML that a user would save."""
    from tests.support.runs import items
    from webcrawl_runs.services import start_run
    from webcrawl_spiders.services import save_spider

    def records(imported):
        text = dump_yaml({**imported.rules, "runtime": {"rate_limit": 0}})
        return items(work(start_run(save_spider(text, None), {}, None)))

    return records
