"""Every page of a filled install, in light at a desk's width and in dark at a phone's."""

import re
from pathlib import Path

import pytest

from tests.support.changing_shop import ChangingShop, classes_renamed
from tests.support.install import wait_until

ROOT = Path(__file__).parents[2]
AXE = ROOT / ".tools/axe/node_modules/axe-core/axe.min.js"
NAMES = {"spiders": "demo-shop", "templates": "mine", "users": "tester"}
NO_PAGE = re.compile(r"/(api|ws|frame|picture|setup|sign-|demo)|.*<(action|sha256|side|page_id)>|.*/(download|warc)/")
NEED_A_QUERY = re.compile(r".*/(spreadsheet|panel|compare)/$|/metrics")
MORE = [
    "/account/spreadsheet/?spider=demo-shop", "/spiders/demo-shop/changes/compare/?from=1&to=2", "/templates/docs/",
    "/alerts/new/?spider=demo-shop", "/schedules/new/?spider=demo-shop", "/spiders/demo-shop/deliveries/new/?type=sql",
    "/runs/3/",
]  # fmt: skip
FAULTS = """async (options) => {
    while (document.querySelector("main[aria-busy=true]")) await new Promise((later) => setTimeout(later, 50));
    await new Promise(requestAnimationFrame);  // Scripts hear of a new colour scheme with the next frame.
    for (const one of document.getAnimations()) one.cancel();  // Text that is fading in has less contrast.
    const { violations } = await axe.run({ ...options, iframes: false, preload: false, resultTypes: ["violations"] });
    const grave = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    const faults = grave.map(({ id, nodes }) => `${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`);
    return document.documentElement.scrollWidth > innerWidth ? [...faults, "wider than the window"] : faults;
}"""


def fill(server, site):
    """One of each thing, and three runs: a first, one with changes, and a held one."""

    def post(path, body=None):
        answer = server.api("POST", path, body)
        assert answer.ok, answer.text
        return answer.json()

    shop, hook = ChangingShop(site), site.serve("/hook", "ok")
    del shop.products[6:]
    post("channels/", {"name": "one", "type": "webhook", "settings": {"url": hook}})
    post("destinations/", {"name": "one", "type": "webhook", "uri": hook})
    post("spiders/", {"rules": shop.rules + "\noutput: {type: webhook, destination: one}\n"})
    post("alerts/", {"spider": "demo-shop", "when": "changed"})
    post("schedules/", {"spider": "demo-shop", "cron": "@yearly"})
    post("templates/", {"spider": "demo-shop", "name": "mine"})
    post("secrets/", {"name": "one", "value": "a secret", "hosts": ["127.0.0.1"]})
    post("proxy-pools/", {"name": "one", "proxies": site.origin})
    post("agent-pools/", {"name": "one", "agents": "Mozilla/5.0"})
    post("hosts/", {"host": "shop.webcrawl.example", "rate_limit": 2})
    post("spiders/demo-shop/runs/?wait=60")
    shop.unpriced = {1}
    post("spiders/demo-shop/runs/?wait=60")
    shop.redesign(classes_renamed)
    assert post("spiders/demo-shop/runs/?wait=60")["state"] == "held"
    wait_until(lambda: server.every("incidents/"))


def addresses():
    lines = (ROOT / "tests/accounts/routes.txt").read_text().splitlines()
    for route in (line.split()[0] for line in lines if line.startswith("/")):
        if NO_PAGE.match(route) or NEED_A_QUERY.match(route):
            continue
        named = re.sub(r"([\w-]+)/<name>", lambda found: f"{found[1]}/{NAMES.get(found[1], 'one')}", route)
        yield re.sub(r"<\w+>", "1", named)


def faults_of(page, settle=lambda: None):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.emulate_media(color_scheme="light")
    settle()
    faults = page.evaluate(FAULTS, {})
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    settle()
    by_look = ["color-contrast", "link-in-text-block", "link-name", "button-name", "scrollable-region-focusable"]
    return faults + [f"dark phone: {fault}" for fault in page.evaluate(FAULTS, {"runOnly": by_look})]


@pytest.mark.skipif(not AXE.is_file(), reason="scripts/test gets axe-core")
def test_no_page_overflows_or_has_a_serious_fault_of_accessibility(install, site, page):
    server = install.serve()
    page.add_init_script(f"if (window === top) {{ {AXE.read_text()} }}")
    page.goto(server.url)
    faults = {"/sign-in/": faults_of(page)}
    server.sign_in(page, role="admin")
    fill(server, site)
    for address in [*addresses(), *MORE]:
        answer = page.request.get(server.url + address, max_redirects=0)
        assert answer.status < 400 or answer.status == 405, address
        if answer.ok and answer.text().startswith("<!doctype html>"):
            page.goto(server.url + address)
            faults[address] = faults_of(page)
    page.get_by_role("button", name="Repair").click()
    page.get_by_role("button", name="Save and read the pages again").wait_for()
    page.wait_for_load_state()
    faults["the repair"] = faults_of(page)
    page.goto(f"{server.url}/spiders/demo-shop/edit/")
    page.get_by_role("tab", name="Settings").click()
    faults["the editor's settings"] = faults_of(page)
    page.goto(f"{server.url}/api/v1/docs/")

    def draw_anew():  # A script sets its colours, some time after the scheme changes.
        page.reload()
        page.get_by_role("button", name="Authorize").first.wait_for()

    faults["the API's reference"] = faults_of(page, draw_anew)
    assert {address: found for address, found in faults.items() if found} == {}
    assert len(faults) > 60
