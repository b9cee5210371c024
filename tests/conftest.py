import asyncio
import os
import shutil
import tempfile
from contextlib import ExitStack

import pytest

from tests.support.brokers import Redis
from tests.support.install import Install
from tests.support.postgres import Postgres
from tests.support.site import Site

DATABASE_FIXTURES = {"db", "install", "shared_server"}
# To keep the whole command short, the Postgres pass takes these unless it is given --everything.
WITH_OWN_SQL = (
    "browsing/", "cluster/", "crawling/", "datasets/", "deliveries/", "hosts/", "schedules/", "software/", "storage/",
    "accounts/test_users.py", "alerts/test_incidents.py", "alerts/test_watching.py", "api/test_api.py",
    "api/test_repeats.py", "api/test_waiting.py", "monitoring/test_metrics.py", "network/test_upkeep.py",
    "sources/test_files.py", "versions/test_replaying_runs.py", "whole/test_project.py",
)  # fmt: skip
POSTGRES = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.addoption("--everything", action="store_true", help="On Postgres, run every test that uses a database.")


def pytest_configure(config):
    stack = ExitStack()
    config.add_cleanup(stack.close)
    for name in [name for name in os.environ if name.startswith("WEBCRAWL_")]:
        del os.environ[name]
    os.environ["WEBCRAWL_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
    os.environ["WEBCRAWL_ALLOW_NETWORKS"] = "127.0.0.0/8"
    if config.option.database == "postgres" and Postgres.find():
        postgres = config.stash[POSTGRES] = stack.enter_context(Postgres())
        os.environ["WEBCRAWL_DATABASE_URL"] = postgres.new_database()

    from webcrawl import boot

    boot.set_up()
    boot.migrate()


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and every process must give a test the same name."""
    return argname if isinstance(val, bytes) else None


def is_for_postgres(item):
    if "postgres" in item.fixturenames:
        return True
    has_own_sql = item.nodeid.removeprefix("tests/").startswith(WITH_OWN_SQL) and "chromium" not in item.fixturenames
    return bool(DATABASE_FIXTURES & set(item.fixturenames)) and (has_own_sql or item.config.option.everything)


def pytest_collection_modifyitems(config, items):
    if config.option.database == "sqlite":
        items[:] = [item for item in items if "postgres" not in item.fixturenames]
    else:
        items[:] = filter(is_for_postgres, items)
        if POSTGRES not in config.stash:
            for item in items:
                item.add_marker(pytest.mark.skip("Postgres (initdb) is not installed"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture
def db():
    from django.core.management import call_command
    from django.db import connection

    yield
    if connection.vendor == "sqlite":
        call_command("flush", interactive=False, inhibit_post_migrate=True, verbosity=0)
        return
    # TRUNCATE makes new files for every table, which takes longer than most tests.
    emptying = "".join(f"DELETE FROM {table};" for table in connection.introspection.django_table_names())
    renumbering = "SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S' AND relname NOT LIKE 'django_migr%'"
    connection.cursor().execute(emptying + renumbering)


@pytest.fixture
def postgres(request):
    """The server of the Postgres pass. A test that asks for it is left out of the SQLite pass."""
    from django.db import connection

    yield request.config.stash[POSTGRES]
    connection.close()  # The test may have restarted the server.


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as redis:
        yield redis


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other_site():
    with Site() as site:
        yield site


@pytest.fixture
def work(db, monkeypatch):
    """Works a run to its end in this process, with short waits between retries."""
    from webcrawl.engine import retries
    from webcrawl_crawling import foreground

    monkeypatch.setattr(retries, "FIRST_DELAY_SECONDS", 0.01)

    def work(run):
        asyncio.run(foreground.work_run(run.pk, asyncio.Event()))
        return foreground.settle_run(run.pk)

    return work


@pytest.fixture
def crawl(work):
    from tests.support.runs import assert_accounted_for, start

    def crawl(*args, **kwargs):
        run = work(start(*args, **kwargs))
        assert_accounted_for(run)
        return run

    return crawl


def new_install(config, folder):
    postgres = config.stash.get(POSTGRES, None)
    return Install(folder, postgres and postgres.new_database())


@pytest.fixture
def install(request, tmp_path):
    """A data folder and a database of its own, for the real command."""
    with new_install(request.config, tmp_path) as install:
        yield install


@pytest.fixture(scope="module")
def shared_server(request, tmp_path_factory):
    with new_install(request.config, tmp_path_factory.mktemp("server")) as install:
        yield install.serve()


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium):
    """A browser tab in which any script error fails the test."""
    context = chromium.new_context(viewport={"width": 1280, "height": 800})
    page, errors = context.new_page(), []
    page.set_default_timeout(30_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda d: d.accept() if d.type == "beforeunload" else (errors.append(d.message), d.dismiss()))
    yield page
    context.close()
    assert not errors


@pytest.fixture
def client(db):
    from django.test import Client

    from webcrawl_accounts.models import User  # Only once Django is set up.

    client = Client()
    client.force_login(User.objects.create(username="editor", role="editor"))
    return client
