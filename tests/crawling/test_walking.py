import time

from tests.support.rules import cards
from tests.support.runs import column
from tests.support.site import Reply, redirect

TITLE = {"title": "h1"}


def serve_graph(site, graph):
    for name, links in graph.items():
        site.serve(f"/{name}", f"<h1>{name}</h1>" + cards(*links))


def test_a_walk_stays_on_the_site_and_reads_each_page_once(site, other_site, crawl):
    serve_graph(site, {"home": ["a", "b", "gone", "old", "away", "file.pdf", "blob", "code"], "a": ["home", "b"]})
    site.serve("/b", "<h1>b</h1>" + cards("x", link=other_site.url("/linked")))
    site.serve("/old", redirect("/a"))
    site.serve("/away", redirect(other_site.serve("/x", "<h1>other</h1>")))
    site.serve("/code", Reply(b"print()", headers={"Content-Type": "application/octet-stream"}))
    site.serve("/blob", Reply(b"%PDF-1.7"))
    run = crawl(site.url("/home"), TITLE, links={})
    assert (run.state, run.complete, column(run, "title"), run.skipped) == ("succeeded", True, ["a", "b", "home"], 4)
    assert (site.hits("/home"), site.hits("/file.pdf"), other_site.hits("/linked")) == (1, 0, 0)


def test_allow_deny_and_when(site, crawl):
    serve_graph(site, {"home": ["d/list", "blog"], "d/list": ["d/p1", "d/p2", "d/print"], "d/p1": [], "d/p2": []})
    run = crawl(site.url("/home"), TITLE, links={"allow": "/d/", "deny": ["print"]}, when=r"/p\d")
    assert (column(run, "title"), len(site.pages)) == (["d/p1", "d/p2"], 4)


def test_depth_is_the_shortest_way_even_if_a_longer_one_answers_first(site, crawl):
    serve_graph(site, {"home": ["slow", "a"], "a": ["b"], "b": ["x"], "x": ["y"], "y": ["z"], "z": []})
    site.serve("/slow", lambda _: time.sleep(0.5) or "<h1>slow</h1>" + cards("x"))
    assert column(crawl(site.url("/home"), TITLE, links={"depth": 3}), "title") == ["a", "b", "home", "slow", "x", "y"]


def test_the_host_that_a_start_url_moves_to_is_walked(site, other_site, crawl):
    serve_graph(other_site, {"home": ["a"], "a": ["b"], "b": []})
    assert column(crawl(site.serve("/", redirect(other_site.url("/home"))), TITLE, links={}), "title") == [
        "a",
        "b",
        "home",
    ]


def test_a_page_that_is_both_paged_to_and_walked_gives_its_records_once(site, crawl):
    site.serve("/1", "<h1>1</h1><a class=next href=/2></a>")
    site.serve("/2", "<h1>2</h1><a href=/1></a>")
    assert column(crawl(site.url("/1"), TITLE, links={}, pagination={"selector": "a.next"}), "title") == ["1", "2"]
