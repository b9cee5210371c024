from tests.support.install import json_lines
from tests.trust.job_board import board, changed

SPIDER = """
import webcrawl

class Jobs(webcrawl.Spider):
    start_urls = ["URL"]
    runtime = {"rate_limit": 0}

    def parse(self, response):
        for job in response.css(".job"):
            pay = job.css(".pay::text").get()
            yield {"title": job.css("a::text").get()} | ({"pay": pay} if pay else {})
"""


def test_a_held_run_leaves_the_file_alone_until_it_is_accepted(site, install):
    spider, file = install.folder / "jobs.py", install.folder / "jobs.jsonl"
    spider.write_text(SPIDER.replace("URL", site.url("/jobs")))

    def crawl(*options):
        return install.run("crawl", "jobs.py", "-o", file.name, *options)

    site.fallback = board
    assert crawl().returncode == 0
    good = file.read_text()

    site.fallback = changed("class=pay", "class=wage")
    held = crawl()
    assert (held.returncode, file.read_text()) == (3, good)
    assert "pay was filled in 100% of records, now 0%" in held.stderr
    assert "--accept" in held.stderr

    site.asked.clear()
    assert (crawl("--accept").returncode, site.asked) == (0, [])
    assert file.read_text() == (install.folder / "jobs.held.jsonl").read_text() != good
    assert "Only a held run needs accepting" in crawl("--accept").stderr

    spider.write_text(spider.read_text().replace('"title"', '"name"'))
    assert crawl().returncode == 0
    assert json_lines(file.read_text())[0] == {"name": "Senior nurse"}
