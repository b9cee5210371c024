import requests

from tests.accounts.people import bearer, person
from tests.support.install import PASSWORD
from webcrawl_accounts import users
from webcrawl_accounts.services import issue_token


def test_installs_share_nothing_a_command_resets_the_password_and_only_a_trusted_proxy_is_believed(install, db):
    install.env["WEBCRAWL_TRUSTED_PROXIES"] = "127.0.0.2"
    server, foreign_code = install.serve(), users.make_setup_code()
    assert bearer(server.token).get("/api/v1/spiders/").status_code == 401
    assert server.api("GET", "spiders/", token=issue_token(person("tester"))).status_code == 401
    assert requests.get(f"{server.url}/setup/{foreign_code}/", timeout=30).status_code == 410

    def sign_in(password):
        form = {"username": "tester", "password": password, "csrfmiddlewaretoken": "x" * 32}
        sent = {"cookies": {"webcrawl_csrf": "x" * 32}, "headers": {"X-Forwarded-For": "192.0.2.7"}}
        return requests.post(f"{server.url}/sign-in/", form, allow_redirects=False, timeout=30, **sent).status_code

    assert sign_in("") == 200
    assert install.run("password", "tester", "--role", "admin", typed=f"{PASSWORD}\r\n").returncode == 0
    assert sign_in(PASSWORD) == 302
    assert [(one["action"], one["address"]) for one in server.get("audit/")["results"]] == [
        ("Sign in", "127.0.0.1"),
        ("Set the password of tester, with the role admin", None),
        ("Sign in", "127.0.0.1"),
        ("Add the token Command line for tester, with the role editor", None),
    ]
