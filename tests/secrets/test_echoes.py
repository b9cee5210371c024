"""Ways in which a listed host, or a session with it, could hand a value on."""

import gzip
from urllib.parse import quote

import pytest

from tests.secrets.test_sending import CORE, KEY, everything_stored
from tests.support.runs import column, failures, log
from tests.support.site import Reply, redirect
from webcrawl import config
from webcrawl.engine.secrets import Secret
from webcrawl.engine.wrappings import change_inside
from webcrawl.rules.errors import PageError
from webcrawl.rules.markers import marker
from webcrawl_accounts.secrets import create_secret

FORM = '<form method="post" action="/login"><input name="u"><input type="password" name="p"></form>'
SESSION = "sess10nV4lue77abc"


@pytest.fixture
def key(db, site):
    return create_secret("KEY", CORE, [site.origin])


@pytest.fixture
def form_auth(site, key):
    signed_in = redirect("/", **{"Set-Cookie": f"sessionid={SESSION}"})
    site.serve("/", "<h1>in</h1>")
    url = site.serve("/login", lambda asked: signed_in if asked.body else FORM)
    return {"type": "form", "url": url, "username": "ada", "password": KEY}


@pytest.mark.parametrize("layers", [1, 2])
def test_a_gzipped_sitemap_is_masked_and_its_links_work(site, key, crawl, layers):
    body = f"<urlset><url><loc>{site.url(f'/page?k={CORE}')}</loc></url></urlset>".encode()
    for _ in range(layers):
        body = gzip.compress(body)
    site.serve("/page", "<h1>in</h1>")
    run = crawl(site.serve("/map.xml.gz", body) + f"?k={KEY}", {"a": "h1"}, source={"type": "sitemap"})
    assert (column(run, "a"), site.pages[-1].query) == (["in"], {"k": CORE})
    assert CORE not in everything_stored()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_page_in_utf_16_is_masked(site, key, crawl, encoding):
    site.serve(
        "/", Reply(f"<p>é {CORE}</p>".encode(encoding), headers={"Content-Type": f"text/html;charset={encoding}"})
    )
    assert column(crawl(site.url(f"/?k={KEY}"), {"a": "p"}), "a") == [f"é {marker('KEY')}"]


def test_a_file_with_nothing_to_mask_keeps_its_bytes():
    packed = gzip.compress(b"x" * 100)
    for body in (packed, packed[:-3], b"\xff\xfe\x00\xd8odd", b"\0\0\0\1"):
        assert change_inside(body, bytes, 100, must_unpack=False) is body
    for body, limit in ((packed, 99), (packed[:-3], 100)):
        with pytest.raises(PageError):
            change_inside(body, bytes, limit, must_unpack=True)


def test_a_short_value_is_masked_beside_its_name_and_nowhere_else(site, db, crawl):
    create_secret("KEY", "4711", [site.origin])
    page = {"pin": "4711", "price": 4711, "text": "4711 spin=4711 pin=47110", "next": "/last?pin=4711"}
    site.serve("/", page)
    site.serve("/last", page | {"next": None})
    run = crawl(
        site.url(f"/?pin={KEY}"), {name: name for name in page}, pagination={"type": "next_link", "path": "next"}
    )
    assert (column(run, "pin")[0], column(run, "next")[0]) == (marker("KEY"), f"/last?pin={marker('KEY')}")
    assert (column(run, "price")[0], column(run, "text")[0]) == (4711, page["text"])
    assert site.targets == ["/?pin=4711", "/last?pin=4711"]


def test_an_answer_cannot_be_asked_for_in_pieces(site, key, crawl):
    site.serve("/", "<h1>in</h1>")
    for wanted in ("bytes=0-4", "items=0-24"):
        crawl(site.url(f"/?k={KEY}"), {"a": "h1"}, headers={"Range": wanted})
    assert [asked.headers["Range"] for asked in site.pages] == [None, "items=0-24"]


def test_port_443_means_tls():
    secret = Secret("KEY", CORE, ("a.example:443",))
    urls = ["https://a.example/", "http://a.example/", "http://a.example:443/"]
    assert list(filter(secret.may_go_to, urls)) == urls[:1]


@pytest.mark.parametrize("kind", ["form", "oauth"])
def test_a_redirect_in_a_sign_in_carries_no_value_away(site, other_site, key, crawl, kind):
    url = site.serve("/go", lambda asked: redirect(asked.query["to"])) + f"?to={quote(other_site.url('/?k='))}{KEY}"
    auth = {
        "form": {"url": url, "username": "ada", "password": KEY},
        "oauth": {"token_url": url, "client_id": "me", "client_secret": KEY},
    }
    run = crawl(site.url(), {"a": "h1"}, auth={"type": kind, **auth[kind]})
    assert "The secret KEY may not be sent" in run.reason and not other_site.asked
    assert CORE not in everything_stored()


@pytest.mark.parametrize("way", ["login page", "token server", "start host", "host header", "followed host header"])
def test_neither_a_password_nor_its_session_reaches_another_site(site, other_site, form_auth, crawl, way):
    other_site.fallback = lambda _: FORM
    host = {"Host": other_site.origin[7:]}
    keys = {
        "login page": {"auth": form_auth | {"url": other_site.url("/login")}},
        "token server": {
            "auth": {"type": "oauth", "token_url": other_site.url(), "client_id": "me", "client_secret": KEY}
        },
        "host header": {"headers": host},
        "followed host header": {"follow": {"url": "/next", "headers": host, "extract": {"fields": {"b": "h1"}}}},
    }.get(way, {})
    run = crawl((other_site if way == "start host" else site).url(), {"a": "h1"}, **{"auth": form_auth, **keys})
    assert "The secret KEY may not be" in f"{run.reason} {failures(run)}"
    for asked in site.asked + other_site.asked:
        if asked.headers["Host"] == host["Host"]:
            assert not [word for word in (CORE, SESSION) if word in f"{asked.headers} {asked.body}"]


def test_a_refusal_that_quotes_the_secret_is_masked_before_it_is_cut(site, key, crawl):
    said = {"error": "invalid_client", "error_description": " " * 4980 + CORE}
    auth = {"type": "oauth", "token_url": site.serve("/token", Reply(said, 401)), "client_id": "me"}
    run = crawl(site.url(), {"a": "h1"}, auth=auth | {"client_secret": KEY})
    assert "invalid_client" in run.reason and CORE[:4] not in run.reason + log(run)


def test_a_rendered_page_does_not_show_the_session_that_its_script_read(site, form_auth, crawl):
    if not config.chromium():
        pytest.skip("chromium is not installed")
    site.serve("/", "<h1></h1><script>document.querySelector('h1').textContent = document.cookie</script>")
    run = crawl(site.url(), {"a": "h1"}, auth=form_auth, source={"render": "always"})
    assert column(run, "a") == [f"sessionid={marker('auth-cookie-sessionid')}"]
