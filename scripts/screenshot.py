#!/usr/bin/env python3
"""Makes docs/editor.png from a real server. Run it with .venv/bin/python after scripts/test has set that up."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.editor import Editor  # noqa: E402
from tests.support.install import Install  # noqa: E402
from webcrawl.demo.shop import URL  # noqa: E402

with tempfile.TemporaryDirectory() as folder, Install(Path(folder)) as install, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    server = install.serve()
    server.sign_in(page, "admin", "admin")
    Editor(page).open(server, URL)
    page.get_by_role("cell", name="173.0").hover()
    page.wait_for_timeout(1000)
    page.screenshot(path=ROOT / "docs/editor.png")
