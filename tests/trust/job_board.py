"""A site that shares nothing with the demo shop: the same jobs as a list, an API, a table and a sitemap."""

import json
import re

from tests.support.site import Reply

RANKS = ["Senior", "Junior", "Lead", "Night", "Remote", "Field", "Chief", "Marine"]
TRADES = ["nurse", "welder", "analyst"]
CITIES = ["Leeds", "Oslo", "Porto", "Graz", "Lyon", "Cork", "Turku"]
JOBS = [
    {"id": n, "title": f"{RANKS[n % 8]} {TRADES[n // 8]}", "city": CITIES[n % 7], "pay": 20_000 + n * 1700}
    for n in range(24)
]
PER_PAGE = 8


def framed(content):
    return f'<!doctype html><title>Jobs</title><a href="/">Home</a><div>{content}</div><footer>Imprint</footer>'


def board(asked, jobs=JOBS):
    page = int(asked.query.get("p", 1))
    shown, following = jobs[(page - 1) * PER_PAGE :][:PER_PAGE], page + 1 if page * PER_PAGE < len(jobs) else None
    if asked.path == "/api":
        return {"jobs": shown, "next": following}
    if asked.path == "/jobs":
        row = '<li class=job><a href="/job/{id}">{title}</a><span class=city>{city}</span><span class=pay>£{pay}</span>'
        link = f'<a class=on href="/jobs?p={following}">Next</a>' if following else ""
        return framed(f"<ol>{''.join(row.format(**job) for job in shown)}</ol>{link}")
    if asked.path == "/table":
        rows = "".join("<tr><td>{title}<td>{pay}".format(**job) for job in jobs)
        return framed(f"<table id=all><tr><th>Title<th>Pay{rows}</table>")
    if asked.path == "/sitemap.xml":
        urls = "".join(f"<url><loc>http://{asked.headers['Host']}/job/{job['id']}</loc></url>" for job in jobs)
        return Reply(f"<urlset>{urls}</urlset>".encode(), headers={"Content-Type": "application/xml"})
    if found := re.fullmatch(r"/job/(\d+)", asked.path):
        job = JOBS[int(found[1])]
        perks = "".join(f"<li class=perk><b>Perk {job['id']}-{n}</b><i>{n + job['id']}</i>" for n in range(3))
        return framed(f"<h1>{job['title']}</h1><p>Join our friendly team in {job['city']}.</p><ul>{perks}</ul>")
    return Reply("Not found", 404)


def changed(old, new):
    def answer(asked):
        page = board(asked)
        if isinstance(page, dict):
            return json.loads(re.sub(old, new, json.dumps(page)))
        return re.sub(old, new, page) if isinstance(page, str) else page

    return answer


def instead_of(target, answer):
    return lambda asked: answer if target in asked.target else board(asked)
