"""The commands of the quick start and the how-tos, as they are printed, on sites of the tests' own."""

import csv
import os
import re
import subprocess
import zipfile
from pathlib import Path

import psycopg

from tests.support.changing_shop import ChangingShop, classes_renamed
from tests.support.install import wait_until

DOCS = Path(__file__).parents[2] / "docs"


def block(page, language, swaps=None, number=0):
    text = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[number]
    for example, real in (swaps or {}).items():
        text = text.replace(example, real)
    return text


def shell(install, script, **variables):
    variables = install.env | variables | {"PATH": f"{install.program.parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=install.folder, env=variables, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    assert '"detail"' not in done.stdout, done.stdout


def with_api(server, script, **variables):
    api = re.search(r"(?m)^api\(\).*", block("api.md", "sh", {"http://127.0.0.1:8000": server.url}))[0]
    token = server.install.run("token", "robot").stdout.strip()
    shell(server.install, f"{api}\n{script}", TOKEN=token, WEBCRAWL_URL=server.url, **variables)


def test_the_quick_start_ends_with_the_shop_as_csv(install):
    shell(install, block("quick-start.md", "sh"))
    assert len((install.folder / "shop.csv").read_text().splitlines()) == 1 + 48


def test_a_manual_becomes_markdown_files(install, site):
    site.serve("/guide/index.html", '<nav><a href="use.html">Menu</a></nav><main><h1>Guide</h1></main>')
    site.serve("/guide/use.html", "<nav>Menu</nav><main><h1>Use</h1><p>Call <code>go()</code>.</p></main>")
    shell(install, block("site-to-markdown.md", "sh", {"https://docs.example.com": site.origin}))
    with zipfile.ZipFile(install.folder / "manual.zip") as archive:
        assert archive.namelist() == ["guide/index.md", "guide/use.md"]
        assert archive.read("guide/use.md").endswith(b"---\n\n# Use\n\nCall `go()`.\n")


def test_a_watched_shop_tells_of_lower_prices_and_recovers_from_a_redesign(install, site):
    shop, server = ChangingShop(site), install.serve()
    with_api(server, block("watch-prices.md", "sh", {"https://shop.example.com": site.origin}))
    assert [one["cron"] for one in server.every("schedules/")] == ["0 7 * * *"]
    shop.churn()
    server.api("POST", "spiders/shop/runs/?wait=60")
    wait_until(lambda: any("price fell by 10%" in one["title"] for one in server.every("incidents/")))

    shop.redesign(classes_renamed)
    held = server.api("POST", "spiders/shop/runs/?wait=60").json()
    assert held["state"] == "held"
    with_api(server, block("redesign.md", "sh"), RUN=str(held["id"]))
    mended = server.get(f"runs/{held['id'] + 1}/?wait=60")
    assert mended["state"] == "succeeded"
    prices = [item["data"]["price"] for item in server.every(f"runs/{mended['id']}/items/")]
    assert prices == [one["price"] for one in shop.truth]


def test_a_redesign_is_repaired_without_a_server(install, site):
    shop = ChangingShop(site)
    del shop.products[14:]
    install.write_rules(shop.rules, "shop.yaml")
    assert install.run("crawl", "shop.yaml").returncode == 0
    assert "no held or failed run" in install.run("repair", "shop.yaml").stderr
    shop.redesign(classes_renamed)
    assert "`webcrawl repair`" in install.run("crawl", "shop.yaml").stderr
    shell(install, block("redesign.md", "sh", number=1))
    with (install.folder / "shop.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["price"]) for row in csv.DictReader(file)] == [one["price"] for one in shop.truth]


def test_a_paged_api_arrives_in_postgres(install, site, postgres):
    orders = [{"id": n, "customer": {"name": f"Customer {n}"}, "total": n * 1.5} for n in range(25)]
    site.serve("/orders", lambda asked: {"data": orders[(int(asked.query["page"]) - 1) * 10 :][:10]})
    server, warehouse = install.serve(), postgres.new_database()
    swaps = {"https://api.example.com": site.origin, "postgresql://user:password@db.example.com/shop": warehouse}
    install.write_rules(block("api-to-postgres.md", "yaml", swaps), "orders.yaml")
    with_api(server, block("api-to-postgres.md", "sh", swaps))
    wait_until(lambda: server.every("deliveries/?state=delivered"))
    with psycopg.connect(warehouse) as connection:
        rows = connection.execute("SELECT id, customer, total FROM orders ORDER BY id").fetchall()
    assert rows == [(one["id"], one["customer"]["name"], one["total"]) for one in orders]
    assert len(server.every("schedules/?spider=orders")) == 1
