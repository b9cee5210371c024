import base64
import hashlib
import os
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client, override_settings
from joserfc import jwt
from joserfc.jwk import ECKey

from tests.accounts.people import is_signed_in, logged, person, send
from tests.support.site import Reply
from webcrawl.config import ConfigError
from webcrawl.web import oidc_settings
from webcrawl_accounts.models import User

ROLES = "admin=group:ops, Editor = email:Ann@corp.test,viewer=domain:corp.test"
ANN = {"sub": "1", "email": "ann@corp.test", "email_verified": True, "preferred_username": "ann"}


class Provider:
    """An OpenID provider that signs in whomever it is told to."""

    def __init__(self, site):
        self.site, self.key, self.more = site, ECKey.generate_key(parameters={"kid": "1"}), {}
        self.signing_key = self.key
        places = {"authorization_endpoint": "/go", "token_endpoint": "/token", "jwks_uri": "/keys"}
        about = {name: site.url(path) for name, path in (places | {"userinfo_endpoint": "/me"}).items()}
        about |= {"issuer": site.origin, "id_token_signing_alg_values_supported": ["ES256"]}
        site.serve("/.well-known/openid-configuration", about)
        site.serve("/keys", {"keys": [self.key.as_dict(private=False)]})
        site.serve("/me", lambda _: {"sub": self.claims["sub"], **self.more})
        site.serve("/token", self._exchange)

    def _exchange(self, asked):
        form = dict(parse_qsl(asked.body.decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        is_client = asked.headers["Authorization"] == f"Basic {base64.b64encode(b'crawl:hush').decode()}"
        if not (is_client and form.get("code") == "c" and proof == self.asked["code_challenge"]):
            return Reply({"error": "invalid_grant"}, 400)
        now = int(time.time())
        usual = {"iss": self.site.origin, "aud": "crawl", "iat": now, "exp": now + 300, "nonce": self.asked["nonce"]}
        signed = jwt.encode({"alg": "ES256", "kid": "1"}, usual | self.claims, self.signing_key)
        return {"access_token": "a", "token_type": "Bearer", "id_token": signed}

    def sign_in(self, claims, **query):
        client, self.claims = Client(), claims
        self.asked = dict(parse_qsl(urlsplit(client.get("/sign-in/sso/?next=/runs/").url).query))
        return client, client.get(self.asked["redirect_uri"], {"code": "c", "state": self.asked["state"], **query})


@pytest.fixture
def provider(db, site, monkeypatch):
    for name, text in {"ISSUER": site.url(), "CLIENT_ID": "crawl", "CLIENT_SECRET": "hush", "ROLES": ROLES}.items():
        monkeypatch.setitem(os.environ, f"WEBCRAWL_OIDC_{name}", text)
    with override_settings(OIDC=oidc_settings.provider()):
        yield Provider(site)


def roles():
    return dict(User.objects.values_list("username", "role"))


def test_a_person_gets_the_highest_role_that_fits_at_each_sign_in(provider, admin):
    assert "single sign-on" in Client().get("/sign-in/").text
    client, answer = provider.sign_in(ANN)
    assert (answer.url, is_signed_in(client), roles()["ann"]) == ("/runs/", True, "editor")
    provider.more = {"groups": ["staff", "ops"]}
    provider.sign_in(ANN | {"preferred_username": "renamed", "email": "other@corp.test"})
    assert roles() == {"ada": "admin", "ann": "admin"}
    send(admin, "POST", "users/ann/link/", expect=409)
    send(admin, "PATCH", "users/ann/", {"role": "viewer"}, expect=409)
    send(admin, "PATCH", "users/ann/", {"active": False})
    assert "deactivated" in provider.sign_in(ANN)[1].text


def test_a_name_or_address_never_leads_to_an_existing_user(provider):
    person("ann", "admin")
    provider.sign_in(ANN)
    provider.sign_in(ANN | {"sub": "2"})
    assert (roles()["ann"], sorted(roles().values())) == ("admin", ["admin", "editor", "editor"])


def test_what_does_not_hold_up_lets_nobody_in(provider):
    claims = [
        {"email_verified": False}, {"email": "ann@corp.test.other.test"}, {"nonce": "another"}, {"aud": "another"},
        {"aud": "another", "azp": "crawl"}, {"iss": "https://other.test"}, {"exp": 1000}, {"sub": ""},
    ]  # fmt: skip
    queries = [{"state": "another"}, {"code": "another"}, {"error": "access_denied"}]
    tries = [provider.sign_in(ANN | one) for one in claims] + [provider.sign_in(ANN, **one) for one in queries]
    provider.more = {"email": "mine@other.test", "email_verified": True}
    tries.append(provider.sign_in({"sub": "1", "email": "ann@corp.test"}))
    provider.signing_key = ECKey.generate_key()
    tries.append(provider.sign_in(ANN))
    assert [(answer.status_code, is_signed_in(client)) for client, answer in tries] == [(403, False)] * len(tries)
    assert (roles(), len(logged(outcome="failed"))) == ({}, len(tries))
    assert Client().get("/sign-in/sso/callback/?code=c&state=x").status_code == 400


@pytest.mark.parametrize("answer", [Reply("", 500), "<html>", [], {"issuer": "https://other.test"}])
def test_a_broken_provider_is_named(provider, answer):
    provider.site.serve("/.well-known/openid-configuration", answer)
    assert "WEBCRAWL_OIDC_ISSUER" in Client().get("/sign-in/sso/").text


@pytest.mark.parametrize(
    ("name", "text"), [("ROLES", ""), ("ROLES", "owner=anyone"), ("ROLES", "admin=ops"), ("ISSUER", "http://id.test")]
)
def test_who_gets_in_must_be_spelled_out(provider, monkeypatch, name, text):
    monkeypatch.setenv(f"WEBCRAWL_OIDC_{name}", text)
    with pytest.raises(ConfigError, match=f"WEBCRAWL_OIDC_{name}"):
        oidc_settings.provider()
