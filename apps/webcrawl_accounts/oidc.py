"""Signing in through an OpenID Connect provider. authlib looks after state, nonce, PKCE and the ID token's checks."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from joserfc.errors import JoseError
from requests import RequestException

from webcrawl.errors import Conflict
from webcrawl.rules.errors import excerpt
from webcrawl.web.oidc_settings import Provider
from webcrawl_accounts import users
from webcrawl_accounts.models import User
from webcrawl_accounts.services import digest_of


@contextmanager
def _client(provider: Provider) -> Iterator[Any]:
    """Made anew each time, so that it sees the provider's present keys."""
    client: Any = OAuth().register(
        "provider",
        client_id=provider.client_id,
        client_secret=provider.client_secret or None,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": provider.scopes, "code_challenge_method": "S256", "default_timeout": 10},
    )
    _check_issuer(provider, client)
    try:
        yield client
    except RequestException as error:
        raise _unreachable(provider, error) from error
    except (AuthlibBaseError, JoseError, RuntimeError, ValueError) as error:
        reason = excerpt(str(getattr(error, "error", None) or "unreadable_answer"))
        raise Conflict(f"Single sign-on failed with {reason}. Try again, or tell an admin.") from error


def _check_issuer(provider: Provider, client: Any) -> None:
    try:
        issuer = str(client.load_server_metadata().get("issuer"))
    except (RequestException, AuthlibBaseError, ValueError, RuntimeError, AttributeError) as error:
        raise _unreachable(provider, error) from error
    if issuer.rstrip("/") != provider.issuer.rstrip("/"):
        raise Conflict(f"The identity provider calls itself {excerpt(issuer)}. Correct WEBCRAWL_OIDC_ISSUER.")


def _unreachable(provider: Provider, error: Exception) -> Conflict:
    return Conflict(
        f"The identity provider at {provider.issuer} gave no usable answer ({type(error).__name__}). "
        "Try again, or ask an admin to check WEBCRAWL_OIDC_ISSUER."
    )


def send_to(provider: Provider, request: HttpRequest, callback_url: str) -> HttpResponse:
    with _client(provider) as client:
        response: HttpResponse = client.authorize_redirect(request, callback_url)
        return response


def claims_from(provider: Provider, request: HttpRequest) -> dict[str, Any]:
    with _client(provider) as client:
        options = {"aud": {"essential": True, "values": [provider.client_id]}}
        token = client.authorize_access_token(request, claims_options=options)
        if "id_token" not in token or not (claims := dict(token.get("userinfo") or {})).get("sub"):
            raise Conflict("The identity provider sent no ID token. Allow this client the scope `openid`.")
        is_whole = "email" in claims and provider.groups_claim in claims
        if not is_whole and client.server_metadata.get("userinfo_endpoint"):
            more = dict(client.userinfo(token=token))
            # An address and the word that it is verified must come from one source.
            claims = {k: v for k, v in more.items() if "email" not in claims or k != "email_verified"} | claims
        return claims


def user_for(provider: Provider, claims: Mapping[str, Any]) -> User:
    """Known by issuer and subject alone. A name or an address never leads to an account that exists."""
    identity = digest_of(f"{claims['iss']} {claims['sub']}")
    user, role = User.objects.filter(identity=identity).first(), provider.role_for(claims)
    if not role:
        raise Conflict(f"{name_in(claims)} has no role here. Ask an admin to add you to WEBCRAWL_OIDC_ROLES.")
    if user and not user.is_active:
        raise Conflict(f"The user {user.username} is deactivated. Ask an admin.")
    if user:
        users.change_user(user, role=role)
        return user
    with transaction.atomic():
        name = name_in(claims)
        if User.objects.filter(username__iexact=name).exists():
            name += f"-{identity[:6]}"
        made = {"username": name, "role": role, "password": make_password(None)}
        return User.objects.get_or_create(identity=identity, defaults=made)[0]


def name_in(claims: Mapping[str, Any]) -> str:
    name = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    return re.sub(r"[^\w.@+-]+", "-", User.normalize_username(name))[:140].strip(".") or "user"
