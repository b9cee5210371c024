import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.editor import Editor
from tests.support.postgres import free_port
from tests.support.rules import rules_for
from tests.support.site import Reply, Site
from webcrawl.demo.shop import PRODUCTS, URL

DOCS = Path("/usr/share/doc/python3/html")
LAMPS = "<h1>Lamps</h1><ul class=lamps>" + "".join(
    f'<li class="lamp{" advert" * (n == 3)}"><h2><a href="/lamp/{n}" title="Tip {n}">Lamp number {n}</a></h2>'
    + (f"<b class=sale>${n}.50</b>" if n == 2 else f"<p class=price>${n}.00</p>")
    + f"<div class=tags><i>red</i> <i>size {n}</i></div></li>"
    for n in range(1, 7)
)


@pytest.fixture
def server(shared_server, page):
    shared_server.sign_in(page)
    yield shared_server
    assert "Traceback" not in shared_server.log.read_text()


@pytest.fixture
def editor(page):
    return Editor(page)


@pytest.fixture
def lamps(site, server, editor):
    editor.open(server, site.serve("/", LAMPS)).press("Remove all")
    return editor


def run_items(server, editor):
    editor.save("Save and run")
    expect(editor.page.locator("h1 .badge")).to_have_text("succeeded", timeout=90_000)
    return [item["data"] for item in server.every(f"runs/{editor.page.url.split('/')[-2]}/items/")]


def speed_up(editor):
    editor.press("Settings", "tab")
    editor.page.get_by_text("Speed and limits").click()
    editor.fill("Rate limit", "0")


def test_a_pasted_address_gives_a_working_spider(server, editor):
    editor.open(server, URL)
    assert {"title", "url", "price", "image"} <= set(editor.names)
    assert editor.column("price") == [str(item.cents / 100) for item in PRODUCTS[:12]]
    expect(editor.site.locator("[data-wc-record]")).to_have_count(12)
    expect(editor.site.locator("[data-wc-next]")).to_have_text("Next")
    assert editor.site.locator("img").first.evaluate("image => image.decode().then(() => image.naturalWidth)")
    editor.page.get_by_role("cell", name=PRODUCTS[4].title).hover()
    expect(editor.site.locator("[data-wc-hover]")).to_have_text(PRODUCTS[4].title)


def test_the_demo_shop_by_clicks_alone(server, editor):
    editor.open(server, URL).press("Remove all")
    editor.press("Remove the pagination")
    editor.point("h2 a", 1)
    editor.point(".price")
    assert editor.names == ["title", "price"]
    editor.press("Point at the next link")
    editor.point("text=Next")
    editor.press("Next page")
    assert editor.column("title") == [item.title for item in PRODUCTS[12:24]]
    editor.press("Previous page")
    editor.press("Adjust title")
    editor.press("Open its link")
    expect(editor.site.locator("h1")).to_have_text(PRODUCTS[0].title)
    editor.press("Remove all")
    editor.point(".sku")
    editor.point(".stock")
    editor.choose("Type of stock", "Whole number")
    editor.press("Next row's page")
    expect(editor.site.locator("[data-wc-selected], .sku[data-wc-field]").first).to_be_visible()
    editor.press("Start page")
    shown = editor.rows[:5]
    speed_up(editor)
    items = run_items(server, editor)
    assert [(i["title"], i["price"], i["stock"]) for i in items] == [
        (p.title, p.cents / 100, p.stock) for p in PRODUCTS
    ]
    assert [{name: str(value).removeprefix("http://") for name, value in item.items()} for item in items[:5]] == shown


def test_pythons_documentation_by_clicks_alone(site, server, editor):
    if not DOCS.exists():
        pytest.skip("python3-doc is not installed")
    site.serve_folder(DOCS)
    editor.open(server, site.url("/library/text.html"))
    expect(editor.site.locator("body")).to_have_css("font-family", re.compile("Lucida"))
    editor.press("Remove all")
    editor.press("Point at the records")
    editor.point("li.toctree-l1 > a >> text=Common string operations")
    editor.press("Done")
    editor.point("li.toctree-l1 > a code span")
    editor.press("Parent")
    editor.press("Parent")
    editor.rename_last("module")
    editor.press("Open its link")
    editor.press("Remove all")
    editor.point("text=Lib/string.py")
    editor.rename_last("source")
    editor.press("Start page")
    editor.press("Point at the next link")
    editor.point(".related a >> text=next")
    shown = [(row["module"], row["source"]) for row in editor.rows[:3]]
    assert shown == [
        ("string — Common string operations", "Lib/string.py"),
        ("re — Regular expression operations", "Lib/re/"),
        ("difflib — Helpers for computing deltas", "Lib/difflib.py"),
    ]
    editor.press("Next page")
    expect(editor.site.locator("h1")).to_contain_text("Common string operations")
    speed_up(editor)
    assert [(item["module"], item["source"]) for item in run_items(server, editor)[:3]] == shown


def test_further_clicks_include_and_exclude(lamps):
    lamps.point(".price")
    assert lamps.column("price") == ["1.0", "null", "3.0", "4.0", "5.0", "6.0"]
    expect(lamps.page.locator(".fields .fill")).to_have_text("83%")
    lamps.point(".sale")
    assert lamps.column("price") == ["1.0", "2.5", "3.0", "4.0", "5.0", "6.0"]
    lamps.point(".sale")
    assert lamps.column("price")[:3] == ["1.0", "null", "3.0"]
    lamps.press("Point at the records")
    lamps.point("h2", 0)
    lamps.point("h2", 2)
    assert lamps.column("price") == ["1.0", "null", "4.0", "5.0", "6.0"]


def test_a_field_is_found_by_example_and_adjusted(site, lamps):
    lamps.page.get_by_label("Example value").fill("lamp number 4")
    lamps.press("Find")
    lamps.choose("What to read", "Attribute title")
    assert lamps.column("title")[:2] == ["Tip 1", "Tip 2"]
    lamps.point("i >> text=size 1")
    lamps.rename_last("size")
    lamps.choose("Type of size", "Date")
    expect(lamps.page.locator(".fields .bad")).to_have_text("6 errors")
    lamps.choose("Type of size", "Text")
    lamps.press("Parent")
    assert lamps.column("size")[1] == "red size 2"
    lamps.press("Child")
    lamps.page.get_by_label("All matches").check()
    lamps.settle()
    assert lamps.page.locator("[data-region=preview] tbody tr").first.locator(".chip").all_inner_texts() == [
        "red",
        "size 1",
    ]
    lamps.point("h1")
    lamps.rename_last("heading")
    assert set(lamps.column("heading")) == {"Lamps"}
    lamps.page.locator(".handle").last.drag_to(lamps.page.locator(".handle").first)
    lamps.settle()
    assert lamps.names == ["heading", "title", "size"]
    assert site.hits("/") == 1


def test_clicks_reach_values_under_overlays_and_stretched_links(site, server, editor):
    style = "<style>li {position: relative} h2 a::after, .cover {content: ''; position: absolute; inset: 0}</style>"
    cards = LAMPS.replace("</div></li>", "</div><a class=cover href=/x></a></li>")
    editor.open(
        server, site.serve("/", f'{style}{cards}</ul><div style="position: fixed; inset: 0">Cookies?</div>')
    ).press("Remove all")
    editor.point(".price")
    assert editor.names == ["price"]


def test_a_slip_changes_nothing_and_keeps_what_was_typed(lamps):
    lamps.point(".price")
    before = lamps.text
    lamps.fill(lamps.page.locator("#path"), "h2[[")
    expect(lamps.page.locator("[data-toast]")).to_contain_text("not valid CSS")
    expect(lamps.page.locator("#path")).to_have_value("h2[[")
    for button, part in [("Point at the records", "h1"), ("Point at the next link", "h2 a")]:
        lamps.press(button)
        lamps.point(part)
        lamps.page.keyboard.press("Escape")
        lamps.settle()
    assert lamps.text == before


def test_a_click_right_after_typing_is_not_lost(lamps):
    lamps.point("h2 a")
    lamps.point(".price")
    lamps.page.get_by_label("Name of title").fill("lamp")
    lamps.page.get_by_role("button", name="Remove title").click(delay=300)
    lamps.settle()
    assert lamps.names == ["price"]


def test_fields_are_proposed_once_a_refused_page_can_be_read(site, server, editor):
    editor.open(server, site.serve("/", lambda asked: LAMPS if asked.headers["X-Key"] else Reply(status=403)))
    editor.press("Settings", "tab")
    editor.page.locator("summary", has_text="Source").click()
    editor.fill("Headers", "X-Key: 1")
    assert len(editor.column("title")) == 6


def test_it_works_by_keyboard(lamps):
    keyboard = lamps.page.keyboard
    lamps.page.get_by_role("button", name="Fetch again").focus()
    for key in ["Tab", "ArrowDown", "ArrowDown", "Enter", "ArrowDown", "Enter"]:
        keyboard.press(key)
        lamps.settle()
    assert lamps.names == ["title", "price"]
    keyboard.press("Control+z")
    lamps.settle()
    assert lamps.names == ["title"]
    keyboard.press("Control+Shift+z")
    lamps.settle()
    lamps.page.locator(".handle").last.press("ArrowUp")
    lamps.settle()
    assert lamps.names == ["price", "title"]
    expect(lamps.page.locator(".handle").first).to_be_focused()


def test_form_picker_and_yaml_are_one_document(site, server, editor, page):
    text = f"# Mine\nname: one\nsource:\n  url: {site.serve('/', LAMPS)}  # the shop\nextract:\n  selector: li\n  fields:\n    name: h2  # its name\nkey: [name]\n"
    page.goto(f"{server.url}/new/")
    editor.type_rules(text + "runtime: {wrokers: 1}\n")
    expect(page.locator(".problem")).to_contain_text("Did you mean 'workers'?")
    expect(page.locator(".ace_gutter-cell.ace_error")).to_have_text("10")
    editor.type_rules(text)
    expect(page.locator(".facts")).to_contain_text("6 items")
    editor.press("Fields", "tab")
    editor.fill("Name of name", "lamp")
    editor.point(".price")
    editor.press("Settings", "tab")
    page.locator("summary", has_text="Source").click()
    editor.fill("Headers", "X-Key: 010")
    editor.press("Filter")
    editor.fill("Condition", "price > 4")
    assert (editor.column("lamp"), site.pages[-1].headers["X-Key"]) == (["Lamp number 5", "Lamp number 6"], "010")
    assert all(part in editor.text for part in ("# Mine", "# the shop", "lamp: h2  # its name", "- lamp"))
    edited = editor.text
    editor.press("Undo")
    assert len(editor.rows) == 6
    editor.press("Redo")
    page.reload()
    editor.settle()
    assert editor.text == edited
    editor.press("Test and save")
    expect(page.locator("#test .facts")).to_contain_text("2 items from 1 page")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved as version 1")).to_be_visible()
    assert server.get("spiders/one/")["yaml"] == edited


def test_an_old_draft_is_not_saved_over_a_newer_version(site, server, editor, page):
    rules = rules_for(site.serve("/", LAMPS), {"t": "h1"}, name="shared")
    server.api("POST", "spiders/", {"rules": rules})
    page.goto(f"{server.url}/spiders/shared/edit/")
    editor.fill("Name of t", "mine")
    server.api("PUT", "spiders/shared/", {"rules": rules | {"key": ["t"]}})
    page.reload()
    editor.save()
    expect(page.get_by_text("Someone saved version 2")).to_be_visible()
    assert "mine" in editor.text
    editor.press("Discard draft")
    expect(page.get_by_label("Name of t")).to_be_visible()


def test_opening_the_editor_shows_the_site_as_it_is_now(site, server, editor, page):
    server.api("POST", "spiders/", {"rules": rules_for(site.serve("/", "<h1>Old</h1>"), {"t": "h1"}, name="changing")})
    page.goto(f"{server.url}/spiders/changing/edit/")
    expect(editor.site.locator("h1")).to_have_text("Old")
    site.serve("/", "<h1>New</h1>")
    page.reload()
    expect(editor.site.locator("h1")).to_have_text("New")


def test_the_buttons_of_dialogs_can_be_reached_on_a_small_phone(lamps, page):
    page.set_viewport_size({"width": 360, "height": 480})
    lamps.press("Import")
    page.mouse.move(180, 60)
    page.mouse.wheel(0, 2000)
    expect(page.get_by_role("button", name="Import it")).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    lamps.press("Test and save")
    expect(page.get_by_role("button", name="Save and run")).to_be_in_viewport(ratio=1)


def test_json_and_xml_are_trees_to_click(site, server, editor):
    items = [{"id": 10**20 + n, "by": {"full name": f"Writer {n}"}} for n in range(3)]
    editor.open(server, site.serve("/api", {"data": {"items": items}, "onward": "/api?p=2"})).press("Remove all")
    editor.point("text=Writer 1")
    editor.point(f"text={10**20}")
    assert editor.rows == [{"full_name": f"Writer {n}", "id": str(10**20 + n)} for n in range(3)]
    editor.press("Point at the next link")
    editor.point("text=/api?p=2")
    assert "selector: $.onward" in editor.text
    editor.page.evaluate("localStorage.clear()")
    feed = "<?xml version='1.0'?><shop xmlns:dc='urn:dc'><channel>" + "".join(
        f"<item><title>T{n}</title><dc:creator>C{n}</dc:creator></item>" for n in range(3)
    )
    editor.open(server, site.serve("/feed", feed + "</channel></shop>")).press("Remove all")
    editor.point("text=C1")
    assert editor.column("dc_creator") == ["C0", "C1", "C2"]


def test_data_inside_a_script_is_proposed_for_a_page_that_shows_nothing(site, server, editor):
    data = json.dumps({"props": {"items": [{"name": f"Lamp {n}", "url": f"/p/{n}"} for n in range(8)]}})
    editor.open(server, site.serve("/", f"<div id=app></div><script>window.STATE = {data};</script>"))
    assert editor.column("title") == [f"Lamp {n}" for n in range(8)]
    expect(editor.page.locator(".hint")).to_contain_text("inside the page's scripts")


def test_a_next_link_that_the_rules_miss_is_pointed_out(site, server, editor):
    site.serve("/2", f"{LAMPS.replace('Lamp number', 'Light number')}</ul>")
    editor.open(server, site.serve("/", f'{LAMPS}</ul><a class="next" href="/2">Next</a>'))
    warning = editor.page.get_by_text("the rules do not reach it")
    expect(warning).to_have_count(0)
    editor.type_rules(editor.text.replace("a.next", "a.gone"))
    expect(warning).to_be_visible()


def test_another_list_and_a_tables_columns_can_be_chosen(site, server, editor):
    table = "<table><tr><th>City<th>People" + "".join(f"<tr><td>City {n}<td>{n},000" for n in range(1, 5)) + "</table>"
    editor.open(server, site.serve("/", f"{LAMPS}</ul>{table}"))
    editor.choose("Records", editor.page.locator("#records option", has_text="Table").text_content())
    editor.press("Remove all")
    editor.point("td >> text=2,000")
    assert "column:People" in editor.text
    assert len(editor.column("people")) == 4
    editor.choose("Records", editor.page.locator("#records option", has_text="Lamp").first.text_content())
    assert "key:\n- url" in editor.text


def test_a_curl_command_is_imported_and_exported_without_its_secret(site, server, editor, page, tmp_path):
    url = site.serve(
        "/", lambda asked: LAMPS if asked.headers["Authorization"] == "Bearer s3cr3t" else Reply(status=401)
    )
    (file := tmp_path / "request.txt").write_text(f"curl '{url}' -H 'Authorization: Bearer s3cr3t' --insecure")
    page.goto(f"{server.url}/new/")
    editor.press("Import")
    page.get_by_label("Or choose a file").set_input_files(file)
    expect(page.get_by_label("Paste it")).not_to_have_value("")
    editor.press("Import it")
    expect(page.locator("[data-toast]")).to_contain_text("insecure")
    assert editor.column("title")[0] == "Lamp number 1"
    editor.save()
    page.locator(".crumb").click()
    with page.expect_download() as waiting:
        page.get_by_role("link", name="Export").click()
    exported = Path(waiting.value.path()).read_text()
    assert ("Authorization" in exported, "s3cr3t" in exported) == (True, False)


def test_a_page_that_cannot_be_used_says_why_and_what_to_do(site, server, editor, page):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private")
    for url, words in [
        (f"http://127.0.0.1:{free_port()}/", "Check the address and port"),
        (site.serve("/blocked", Reply(status=403)), "refuses this crawler"),
        (site.serve("/challenge", "<title>Just a moment...</title><p>Checking your browser"), "challenge page"),
        (site.url("/private"), "runtime.robots"),
        (site.serve("/none", {"results": []}), "holds no data"),
        (site.serve("/csv", Reply(b"a,b\n1,2", headers={"Content-Type": "text/csv"})), "plain text (text/csv)"),
        (site.serve("/file", b"%PDF-1.7"), "This is a file"),
        (site.serve("/app", '<div id="root"></div><script src="/app.js"></script>'), "add a `wait` action"),
    ]:
        editor.open(server, url)
        expect(page.locator("[data-region=obstacle]")).to_contain_text(words)
        page.evaluate("localStorage.clear()")
    editor.open(server, "not an address")
    expect(page.locator("[data-toast]")).to_contain_text("is not a web address")


def test_the_page_in_the_frame_does_nothing_and_reaches_nothing(site, other_site, server, editor):
    call = f"fetch('{other_site.url('/ran')}');alert(1)"
    site.serve("/style.css", Reply("@import 'more.css';", headers={"Content-Type": "text/css"}))
    site.serve("/more.css", Reply("h1 {color: rgb(1, 2, 3)}", headers={"Content-Type": "text/css"}))
    hostile = f"""<link rel=stylesheet href=style.css><meta http-equiv=refresh content="0;{other_site.url()}">
    <script>{call}</script><img src=x onerror="{call}"><svg onload="{call}"><script>{call}</script></svg>
    <iframe src="{other_site.url("/frame")}"></iframe><a href="javascript:{call}">go</a><video src="{other_site.url("/v")}"></video>
    <style>p {{background: image-set("{other_site.url("/direct")}" 1x)}}</style>
    <math><mtext><table><mglyph><style><img src=x onerror="{call}"></style></table></mtext></math>"""
    editor.open(server, site.serve("/", hostile + LAMPS))
    editor.point("text=go")
    expect(editor.site.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    frame = editor.page.frames[1]
    reach = "async () => [origin, await fetch('/api/v1/spiders/').then(() => 'fetched', () => 'refused')]"
    assert frame.evaluate(reach) == ["null", "refused"]
    assert (
        frame.evaluate("() => { try { return document.cookie } catch (error) { return error.name } }")
        == "SecurityError"
    )
    assert other_site.asked == []
    assert all("webcrawl" in asked.headers["User-Agent"] for asked in site.asked)
    forged = frame.locator("link[href*=asset]").get_attribute("href").replace("style.css", "more.css")
    assert editor.page.request.get(server.url + forged).status == 404


def test_a_pages_images_pass_the_address_guard(site, install, page):
    install.env["WEBCRAWL_ALLOW_NETWORKS"] = "127.0.0.1"
    server = install.serve()
    server.sign_in(page)
    with Site(address="127.0.0.2") as inner:
        image = inner.serve("/a.png", Reply(b"png", headers={"Content-Type": "image/png"}))
        editor = Editor(page).open(server, site.serve("/", f'<img src="{image}">{LAMPS}'))
        assert page.request.get(server.url + editor.site.locator("img").get_attribute("src")).status == 404
        assert inner.asked == []


def test_a_link_that_is_opened_later_gets_the_first_pages_cookie(site, server, editor):
    site.fallback = lambda asked: (
        f"<h1>{asked.path}</h1>" if asked.headers["Cookie"] == "visit=1" else Reply(status=403)
    )
    editor.open(server, site.serve("/", Reply(LAMPS, headers={"Set-Cookie": "visit=1"}))).press("Open this link")
    expect(editor.site.locator("h1")).to_have_text("/lamp/1")
    assert (site.hits("/"), site.hits("/robots.txt")) == (1, 1)


def test_a_huge_page_is_cut_for_the_browser_and_read_whole(site, server, editor):
    rows = "".join(
        f"<li class=row><a href=/{n}>Entry number {n}</a> <b class=price>${n}</b></li>" for n in range(50_000)
    )
    editor.open(server, site.serve("/", f"<ul>{rows}</ul>"))
    expect(editor.page.locator(".facts")).to_contain_text("50,000 items")
    expect(editor.page.locator(".hint")).to_contain_text("Only the start of this large page")
    assert len(editor.rows) == 50
    assert editor.site.locator("li").count() < 10_000


def test_the_api_and_the_command_suggest_and_import_alike(site, server):
    url, install = site.serve("/", LAMPS), server.install
    suggested = server.api("POST", "suggest/", {"url": url}).json()
    (install.folder / "page.html").write_text(LAMPS)
    assert (
        install.run("suggest", url).stdout
        == install.run("suggest", url, "--file", "page.html").stdout
        == suggested["yaml"]
    )
    assert len(json.loads(install.run("preview", install.write_rules(suggested["yaml"])).stdout)["items"]) == 6
    imported = server.api("POST", "import/", {"text": f"curl {url} -d a=1"}).json()
    assert install.run("import", install.write_rules(f"curl {url} -d a=1", "curl.txt")).stdout == imported["yaml"]
    assert install.run("import", "page.html").returncode == 2
    assert server.api("POST", "suggest/", {"url": site.url("/gone")}).status_code == 422


def test_a_new_spider_is_named_as_it_is_saved_and_an_api_is_keyed_by_its_ids(site, server, editor):
    def orders(asked):
        number = int(asked.query.get("page", 1))
        return {"page": number, "data": [{"id": number * 10 + n, "total": n} for n in range(3) if number < 3]}

    editor.open(server, site.serve("/orders", orders) + "?page=1")
    expect(editor.page.get_by_text("Count up page")).to_be_visible()
    editor.press("Test and save")
    expect(editor.page.get_by_label("Call it")).to_have_attribute("placeholder", re.compile("127-0-0-1"))
    editor.page.get_by_label("Call it").fill(" my orders ")
    editor.press("Save")
    assert "key:\n- id" in server.get("spiders/my orders/export/")["yaml"]
