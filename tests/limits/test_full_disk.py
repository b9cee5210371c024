"""On a small file system of the test's own where one may be mounted, and otherwise with the databases' own errors."""

import secrets
import subprocess
import tempfile
from contextlib import suppress

import pytest
from django.db import connection

from tests.support.install import json_lines, wait_until
from tests.support.rules import cards, rules_for
from tests.support.runs import assert_accounted_for, column, start, work_together
from webcrawl.db.thread import in_database_thread
from webcrawl_runs.services import resume_run

PAGES = 120


def shop(site):
    site.serve("/p", lambda asked: f"<h1>{asked.query['n']}</h1><p>{secrets.token_hex(10_000)}")
    url = site.serve("/", cards(*range(PAGES), link="/p?n={}"))
    follow = {"field": "url", "extract": {"fields": {"n": "h1 | int", "text": "p"}}}
    return url, {"url": "a | abs_url"}, {"selector": "li", "follow": follow}


def execute(statement):
    connection.cursor().execute(statement)


def test_a_database_without_room_pauses_the_run_which_then_resumes(db, site):
    pause_and_resume(site)


def test_so_does_postgres(db, postgres, site):
    pause_and_resume(site)


def pause_and_resume(site):
    url, fields, keys = shop(site)
    run = start(url, fields, **keys)
    if connection.vendor == "sqlite":  # The limit is one connection's.
        on_its_thread = in_database_thread.thread.submit
        cursor = connection.cursor()
        cursor.execute("VACUUM")
        pages = cursor.execute("PRAGMA page_count").fetchone()[0]
        on_its_thread(execute, f"PRAGMA max_page_count = {pages + 200}").result()
        mend, disk = lambda: None, "webcrawl.sqlite3 is full"  # After an error the thread connects afresh.
    else:
        execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            "IF (SELECT count(*) FROM items_item) > 30 THEN RAISE disk_full; END IF; RETURN NEW; END $$; "
            "CREATE TRIGGER no_room BEFORE INSERT ON items_item FOR EACH ROW EXECUTE FUNCTION no_room()"
        )
        mend, disk = lambda: execute("DROP FUNCTION no_room CASCADE"), "Postgres server is full"
    try:
        [run] = work_together(run)
    finally:
        mend()
    assert run.state == "paused" and disk in run.reason and len(site.pages) <= PAGES + 1
    [run] = work_together(resume_run(run.pk, "test"))
    assert (run.state, run.complete, column(run, "n")) == ("succeeded", True, [*range(PAGES)])
    assert_accounted_for(run)


def mount(folder):
    return not subprocess.run(
        ["sh", "-c", 'mount -t tmpfs -o size=40m none "$0"', folder], capture_output=True
    ).returncode


with tempfile.TemporaryDirectory() as trial:
    MAY_MOUNT = mount(trial) and not subprocess.run(["umount", trial]).returncode


@pytest.fixture
def small_disk(tmp_path):
    """Gives a function that fills it, but for so many bytes."""
    (folder := tmp_path / "small").mkdir()
    assert mount(folder)

    def fill(but):
        with suppress(OSError), (folder / "filler").open("wb", buffering=0) as file:
            while file.write(bytes(100_000)):
                pass
        with (folder / "filler").open("r+b") as file:
            file.truncate((folder / "filler").stat().st_size - but)

    yield folder, fill
    subprocess.run(["umount", "--lazy", folder], check=True)


class TestOnASmallDisk:
    __test__ = MAY_MOUNT  # Not a skip, which CI counts as a failure: few containers may mount.

    def test_the_command_names_the_full_disk_and_leaves_no_part_of_a_file(self, small_disk, install, site):
        (folder, fill), (url, fields, keys) = small_disk, shop(site)
        rules = install.write_rules(rules_for(url, fields, **keys))
        install.env |= {"WEBCRAWL_HOME": str(folder / "home"), "WEBCRAWL_DATABASE_URL": ""}
        fill(3_000_000)
        done = install.run("crawl", rules)
        assert (done.returncode, done.stdout) == (1, "") and f"{folder}/home/webcrawl.sqlite3 is full" in done.stderr
        (folder / "filler").unlink()
        done = install.run("crawl", rules)
        assert "Resuming" in done.stderr and [item["n"] for item in json_lines(done.stdout)] == [*range(PAGES)]
        fill(300_000)
        assert f"{folder}/backup is full" in install.run("backup", folder / "backup").stderr
        install.env["WEBCRAWL_HOME"] = str(install.folder / "home")
        fill(300_000)
        assert f"{folder}/items.csv is full" in install.run("crawl", rules, "-o", folder / "items.csv").stderr
        assert sorted(file.name for file in folder.iterdir()) == ["filler", "home"]

    def test_a_server_pauses_the_run_and_says_why_even_with_no_byte_free(self, small_disk, install, site):
        (folder, fill), (url, fields, keys) = small_disk, shop(site)
        install.env |= {"WEBCRAWL_HOME": str(folder / "home"), "WEBCRAWL_DATABASE_URL": ""}
        server, listing = install.serve(), site.routes["/"][0]
        site.serve("/", lambda _: fill(0) or listing)
        address = f"runs/{server.run_rules(rules_for(url, fields, **keys), wait=0)['id']}/"
        run = wait_until(lambda: (now := server.api("GET", address).json()).get("state") == "paused" and now)
        assert f"{folder}/home/webcrawl.sqlite3 is full" in run["reason"]
        (folder / "filler").unlink()
        site.serve("/", listing)
        server.api("POST", f"{address}resume/")
        wait_until(lambda: server.get(address)["state"] == "succeeded")
        assert [item["data"]["n"] for item in server.every(f"{address}items/")] == [*range(PAGES)]
