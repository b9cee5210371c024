"""The API and the pages, through `webcrawl serve`."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.install import wait_until
from tests.support.rules import rules_for

YEARLY = {"spider": "shop", "cron": "0 9 29 2 *"}


@pytest.fixture
def server(shared_server, site):
    site.serve("/", lambda asked: f"<h1>{asked.query['q']}</h1>")
    rules = rules_for(site.url("/?q={q}"), {"t": "h1"}, name="shop", params={"q": "kettle"})
    assert shared_server.api("POST", "spiders/", {"rules": rules}).status_code == 201
    yield shared_server
    assert shared_server.api("DELETE", "spiders/shop/").status_code == 204
    assert shared_server.every("schedules/") == []
    assert "Traceback" not in shared_server.log.read_text()


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_a_schedule_starts_a_run_that_says_so(server, page):
    made = server.api("POST", "schedules/", {"spider": "shop", "every": 1, "params": {"q": "lamp"}})
    assert made.status_code == 201
    path = f"schedules/{made.json()['id']}/"
    run_id = wait_until(lambda: [one["run"] for one in server.every(f"{path}history/") if one["run"]])[-1]
    assert server.api("POST", f"{path}pause/").json()["next_times"] == []
    assert server.get(f"runs/{run_id}/?wait=60")["state"] == "succeeded"
    assert [item["data"] for item in server.every(f"runs/{run_id}/items/")] == [{"t": "lamp"}]
    server.sign_in(page)
    page.goto(f"{server.url}/runs/{run_id}/")
    click(page, "a schedule", "link")
    expect(page.get_by_role("row").filter(has_text=f"Run {run_id} ·")).to_contain_text("succeeded")
    assert server.api("DELETE", path).status_code == 204
    page.goto(f"{server.url}/runs/{run_id}/")
    expect(page.locator(".heading")).to_contain_text("by a schedule, since deleted")


def test_schedules_are_previewed_created_changed_and_deleted(server):
    body = YEARLY | {"timezone": "Asia/Shanghai", "params": {"q": "lamp"}}
    preview = server.api("POST", "schedules/preview/", body).json()
    assert [at[4:] for at in preview["next_times"]] == ["-02-29T01:00:00Z"] * 5
    made = server.api("POST", "schedules/", body).json()
    assert (body | preview).items() <= made.items()
    path = f"schedules/{made['id']}/"
    assert server.every("schedules/?spider=shop") == [made] == [server.api("PUT", path, made).json()]
    assert server.every("schedules/?spider=%00other") == []
    assert server.api("PATCH", path, {"timezone": "UTC"}).json()["next_at"].endswith("-02-29T09:00:00Z")
    changed = server.api("PATCH", path, {"every": 7200.0, "paused": True}).json()
    assert [changed[key] for key in ("cron", "every", "params", "next_at")] == [None, 7200, {"q": "lamp"}, None]
    assert server.api("POST", f"{path}resume/").json()["next_at"]
    assert server.api("PUT", path, YEARLY).json()["params"] == {}
    assert server.api("PATCH", path, {"spider": "other"}).status_code == 400
    assert server.api("DELETE", path).status_code == 204
    assert server.api("GET", path).status_code == 404


def test_bad_schedules_are_refused_by_field(server):
    for change, field in [
        ({"spider": None}, "spider"),
        ({"spider": "no\0such"}, "spider"),
        ({"cron": "0 0 30 2 *"}, "cron"),
        ({"cron": "0 5 8 * * *"}, "cron"),
        ({"cron": None, "every": 10**30}, "every"),
        ({"cron": None, "every": True}, "every"),
        ({"timezone": "Mars/Base"}, "timezone"),
        ({"params": {"typo": 1}}, "params"),
    ]:
        answer = server.api("POST", "schedules/", YEARLY | change)
        assert (answer.status_code, answer.json()["errors"][0]["field"]) == (400, field)
    assert server.every("schedules/") == []


def test_a_schedule_is_made_edited_paused_and_deleted_in_the_browser(server, page):
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    server.sign_in(page)
    click(page, "Spiders", "link")
    click(page, "shop", "link")
    click(page, "Schedule", "link")
    preview = page.locator("[data-preview]")
    expect(preview).to_contain_text("Every day at 09:00 (Asia/Tokyo)")
    page.get_by_role("radio", name="Cron").check()
    page.get_by_label("Cron expression").fill("0 0 30 2 *")
    expect(preview).to_contain_text("day-of-month field cannot be '30'")
    page.get_by_label("q", exact=True).fill("<b>lamp</b>")
    click(page, "Save the schedule")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(page.get_by_label("Cron expression")).to_have_value("0 0 30 2 *")

    page.get_by_role("radio", name="Chosen days").check()
    page.get_by_label("Friday").check()
    page.get_by_label("Time of day").fill("18:30")
    expect(preview.locator("li")).to_have_text([re.compile(r"(Mon|Fri) .* 18:30 JST")] * 5)
    click(page, "Save the schedule")
    expect(page.locator("h1")).to_contain_text("Every Monday and Friday at 18:30 (Asia/Tokyo)")
    [saved] = server.every("schedules/")
    assert (saved["cron"], saved["params"]) == ("30 18 * * 1,5", {"q": "<b>lamp</b>"})

    click(page, "Edit", "link")
    expect(page.get_by_label("Friday")).to_be_checked()
    page.get_by_role("radio", name="Interval").check()
    click(page, "Save the schedule")
    page.locator(".crumb").click()
    click(page, "Pause")
    expect(page.get_by_role("table", name="Schedules")).to_contain_text("paused")
    click(page, "Schedules", "link")
    click(page, "Resume")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    click(page, "Every 6 hours", "link")
    click(page, "Delete", "link")
    click(page, "Delete the schedule")
    expect(page.get_by_role("heading", name="No schedules yet")).to_be_visible()


def test_a_viewer_can_look_but_not_change(server, page):
    path = f"schedules/{server.api('POST', 'schedules/', YEARLY).json()['id']}/"
    token = server.install.run("token", "reader", "--role", "viewer").stdout.strip()
    assert server.api("GET", f"{path}history/", token=token).status_code == 200
    for method, target in [("POST", "schedules/"), ("POST", f"{path}pause/"), ("PATCH", path), ("DELETE", path)]:
        assert server.api(method, target, YEARLY, token=token).status_code == 403
    server.sign_in(page, "reader", "viewer")
    page.goto(f"{server.url}/{path}")
    expect(page.get_by_role("list", name="Next times").locator("li")).to_have_count(5)
    expect(page.get_by_role("button", name="Pause")).to_be_hidden()
