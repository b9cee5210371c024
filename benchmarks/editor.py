"""How long the editor keeps a person waiting, in Chromium against a real server, on generated listings."""

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.make_shop import Shop
from tests.support.editor import Editor
from tests.support.install import Install
from tests.support.site import Site

# From the editor's own sign that it is busy to the frame after it has redrawn; and the longest task on its thread.
WATCH = """() => {
    window.waits = [];
    window.longest = 0;
    let began;
    new MutationObserver(() => {
        if (document.querySelector("main").ariaBusy === "true") began ??= performance.now();
        else requestAnimationFrame(() => (waits.push(performance.now() - began), began = undefined));
    }).observe(document.querySelector("main"), {attributeFilter: ["aria-busy"]});
    new PerformanceObserver((list) => (longest = Math.max(longest, ...list.getEntries().map((task) => task.duration))))
        .observe({type: "longtask"});
}"""


def listing(products: int, padding: int = 0) -> str:
    shop = Shop(products)
    page = shop.listing(1, [shop.product(number) for number in range(products)], more=True)
    return page.replace(
        "</article>", f"<p class=about>{shop.text(padding, padding)}</p></article>" if padding else "</article>"
    )


def measure(page: Page, server_url: str, url: str) -> str:
    editor = Editor(page)
    page.goto(f"{server_url}/new/")
    page.evaluate(WATCH)
    page.get_by_label("Address", exact=True).fill(url)
    page.keyboard.press("Enter")
    editor.settle()
    editor.site.locator("[data-wc-record]").first.wait_for()
    began = time.monotonic()
    editor.site.locator("body").evaluate("() => new Promise(requestAnimationFrame)")
    frame_ms = (time.monotonic() - began) * 1000
    for number in range(5):
        editor.rename_last(f"field_{number}")
    first, *edits = page.evaluate("waits")
    page.evaluate("localStorage.clear()")
    return f"{first:12.0f}{statistics.median(edits):9.0f}{max(page.evaluate('longest'), frame_ms):15.0f}"


def main() -> None:
    os.environ["WEBCRAWL_ALLOW_NETWORKS"] = "127.0.0.1"
    with (
        tempfile.TemporaryDirectory() as folder,
        Install(Path(folder)) as install,
        Site() as site,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        expect.set_options(timeout=60_000)
        server = install.serve()
        server.sign_in(page)
        print(f"{'rows':>7}{'KB':>8}{'proposal ms':>12}{'edit ms':>9}{'longest stall':>15}")
        for products, padding in [(20, 0), (500, 100), (2600, 0), (50_000, 0)]:
            text = listing(products, padding)
            figures = measure(page, server.url, site.serve(f"/{products}", text))
            print(f"{products:7,}{len(text) // 1000:8,}{figures}", flush=True)


if __name__ == "__main__":
    main()
