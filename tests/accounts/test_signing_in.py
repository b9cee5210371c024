from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client, override_settings

from tests.accounts.people import is_signed_in, logged, person, sign_in
from tests.support.install import PASSWORD
from webcrawl_accounts import throttle
from webcrawl_accounts.models import Attempt


def test_guesses_are_stopped_for_a_while(db):
    person("ada", "admin")
    assert [sign_in("ada", "guess").status_code for _ in range(6)] == [200] * 5 + [429]
    refused = sign_in("ada")
    assert ("15 minutes" in refused.text, int(refused["Retry-After"]) <= 900) == (True, True)
    assert sign_in("ada", address="192.0.2.7").status_code == 302
    Attempt.objects.update(at=F("at") - throttle.WINDOW)
    assert sign_in("ada").status_code == 302


def test_guesses_at_once_do_not_get_past_the_limit(db):
    def guess(_):
        try:
            return sign_in("ada", "guess").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert 0 < list(pool.map(guess, range(18))).count(200) <= throttle.PER_NAME_AND_SOURCE


def test_guesses_from_everywhere_do_not_lock_out_a_known_browser_or_outlast_a_reset(db, monkeypatch):
    monkeypatch.setattr(throttle, "PER_NAME", 8)
    own, other = Client(), Client()
    for client, name in ((own, "ada"), (other, "bo")):
        sign_in(person(name).username, client=client)
        client.post("/sign-out/")
    assert [sign_in("ada", "guess", address=f"192.0.2.{n}").status_code for n in range(9)][-2:] == [200, 429]
    assert (sign_in("ada", client=other).status_code, sign_in("ada", client=own).status_code) == (429, 302)
    person("ada")
    assert sign_in("ada").status_code == 302


def test_one_network_cannot_try_every_name(db, monkeypatch):
    monkeypatch.setattr(throttle, "PER_SOURCE", 3)
    tries = [sign_in(f"user{n}", "guess", address=f"2001:db8::{n}").status_code for n in range(4)]
    assert (tries, sign_in("user", "guess", address="2001:db8:1::1").status_code) == ([200, 200, 200, 429], 200)


def test_a_password_in_the_name_box_is_not_kept(db):
    person("ada")
    for name in (PASSWORD, "\0", "x" * 9000, "ada"):
        assert "do not match" in sign_in(name, "wrong\0").text
    assert logged()[-2:] == [("", "Sign in with an unknown name", "failed"), ("ada", "Sign in", "failed")]
    assert PASSWORD not in str([*logged(), *Attempt.objects.values()])


def test_signing_in_leads_only_to_our_own_pages(db):
    person("ada")
    assert sign_in("ada", next="/runs/?state=failed").url == "/runs/?state=failed"
    for target in ("https://other.test/", "//other.test", "/\\other.test", "javascript:1", "/a\nb", "runs"):
        assert sign_in("ada", next=target).url == "/"


def submit(host, origin, *, keeps_cookies=True):
    client = Client(enforce_csrf_checks=True, headers={"Host": host, "Origin": origin})
    proof = client.get("/sign-in/").cookies["webcrawl_csrf"].value
    if not keeps_cookies:
        client.cookies.clear()
    return client, sign_in(person("ada").username, client=client, csrfmiddlewaretoken=proof)


def test_plain_http_on_a_lan_needs_no_setting(db):
    client, _ = submit("192.0.2.10:8000", "http://192.0.2.10:8000")
    assert is_signed_in(client)
    assert not any(cookie["secure"] for cookie in client.cookies.values())


@pytest.mark.parametrize(
    ("host", "keeps_cookies", "remedy"),
    [("crawl.test", True, "WEBCRAWL_TRUSTED_PROXIES"), ("127.0.0.1:8000", True, "Host header"), ("", False, "cookie")],
)
def test_a_wrong_setting_is_named(db, host, keeps_cookies, remedy):
    _, answer = submit(host or "lan", "https://crawl.test" if host else "http://lan", keeps_cookies=keeps_cookies)
    assert (answer.status_code, remedy in answer.text) == (403, True)


def test_a_process_with_another_key_does_not_just_show_the_form_again(db):
    sign_in(person("ada").username, client=(client := Client()))
    with override_settings(SECRET_KEY="the key of another process"):
        assert "WEBCRAWL_SECRET_KEY" in client.get("/", follow=True).text
    assert "WEBCRAWL_SECRET_KEY" not in client.post("/sign-out/", follow=True).text
