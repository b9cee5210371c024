"""The settings for signing in through an OpenID Connect provider."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from webcrawl.config import ConfigError, service_url

_ROLES = ("admin", "editor", "viewer")
_EXAMPLE = "admin=group:crawl-admins, editor=email:ann@example.com, viewer=domain:example.com"


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str
    groups_claim: str
    grants: frozenset[tuple[str, str]]
    """A role and who gets it, like ("admin", "group:ops")."""

    def role_for(self, claims: Mapping[str, Any]) -> str | None:
        """The highest that fits. An address counts only if the provider has verified it."""
        groups = claims.get(self.groups_claim)
        facts = {"anyone", f"sub:{claims['sub']}"}
        facts |= {f"group:{name}" for name in (groups if isinstance(groups, list) else [groups]) if name}
        if claims.get("email_verified") in (True, "true") and "@" in (email := str(claims.get("email")).lower()):
            facts |= {f"email:{email}", f"domain:{email.rpartition('@')[2]}"}
        return next((role for role in _ROLES if any((role, fact) in self.grants for fact in facts)), None)


def _setting(name: str) -> str:
    return os.environ.get(f"WEBCRAWL_OIDC_{name}", "").strip()


def provider() -> Provider | None:
    issuer = service_url("WEBCRAWL_OIDC_ISSUER", ("https", "http"), "https://id.example.com/realms/team")
    needed = ("ISSUER", "CLIENT_ID", "ROLES")
    if not any(map(_setting, needed)):
        return None
    if missing := next((name for name in needed if not _setting(name)), None):
        raise ConfigError(f"Single sign-on needs WEBCRAWL_OIDC_{missing} too. See docs/accounts.md.")
    if urlsplit(issuer).scheme == "http" and urlsplit(issuer).hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ConfigError("WEBCRAWL_OIDC_ISSUER must start with https://, unless the provider is on this machine.")
    grants = frozenset(_grant(text) for text in _setting("ROLES").replace("\n", ",").split(",") if text.strip())
    scopes = " ".join(dict.fromkeys(["openid", *(_setting("SCOPES") or "email profile").replace(",", " ").split()]))
    issuer = issuer.removesuffix("/.well-known/openid-configuration")
    return Provider(
        issuer, _setting("CLIENT_ID"), _setting("CLIENT_SECRET"), scopes, _setting("GROUPS_CLAIM") or "groups", grants
    )


def _grant(text: str) -> tuple[str, str]:
    role, _, who = text.partition("=")
    kind, _, value = who.partition(":")
    role, kind, value = role.strip().lower(), kind.strip().lower(), value.strip()
    if role in _ROLES and kind == "anyone" and not value:
        return role, kind
    if role in _ROLES and kind in ("group", "sub", "email", "domain") and value:
        return role, f"{kind}:{value.lower().removeprefix('@') if kind in ('email', 'domain') else value}"
    raise ConfigError(f"WEBCRAWL_OIDC_ROLES: {text.strip()!r} cannot be read. Write it like {_EXAMPLE}.")
