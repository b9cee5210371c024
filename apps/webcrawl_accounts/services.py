"""API tokens, and the user that one stands for."""

import hashlib
import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from django.contrib.auth.hashers import make_password
from django.db import OperationalError
from django.utils import timezone

from webcrawl.errors import Conflict
from webcrawl.rules.errors import excerpt
from webcrawl.web.query import BadInput
from webcrawl_accounts.models import Token, User
from webcrawl_accounts.paths import id_of_spider

MAX_DAYS = 3650
MAX_TOKENS = 1000
USE_PRECISION = timedelta(minutes=10)


def ensure_user(name: str, role: str | None) -> User:
    """A new user is an editor unless told otherwise, and has no password. Raises ValidationError for a bad name."""
    name = User.normalize_username(name)
    user = User.objects.filter(username=name).first()
    user = user or User(username=name, role=User.Role.EDITOR, password=make_password(None))
    user.role = role or user.role
    user.full_clean()
    user.save()
    return user


def issue_token(
    user: User, name: str = "Unnamed", *, days: int | None = None, spider: str = "", read_only: bool = False
) -> str:
    """The text cannot be had again."""
    if not (name := " ".join(name.split())) or len(name) > 100:
        raise BadInput("name", "Give the token a name of up to 100 characters, which says what it is for.")
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise BadInput("days", f"A token lasts from 1 to {MAX_DAYS} days, or for good.")
    if spider and not id_of_spider(spider):
        raise BadInput("spider", f"There is no spider named {excerpt(spider)}.")
    if user.tokens.count() >= MAX_TOKENS:
        raise Conflict(f"{user.username} has {MAX_TOKENS:,} tokens, which is the limit. Revoke some first.")
    text = f"wc_{secrets.token_urlsafe(32)}"
    # No token makes one that outlives it.
    ends = (timezone.now() + timedelta(days) if days else None, user.token.expires_at if user.token else None)
    user.tokens.create(
        name=name,
        digest=digest_of(text),
        read_only=read_only,
        spider_id=id_of_spider(spider) if spider else None,
        expires_at=min(filter(None, ends), default=None),
    )
    return text


def user_for_header(authorization: str) -> User | None:
    """Its `token` is set."""
    return users_for_headers([authorization]).get(authorization)


def users_for_headers(authorizations: Iterable[str]) -> dict[str, User]:
    """For those that hold, in one query."""
    parts = {header: header.partition(" ") for header in authorizations}
    digests = {header: digest_of(text.strip()) for header, (kind, _, text) in parts.items() if kind.lower() == "bearer"}
    found = Token.objects.select_related("user").filter(digest__in=digests.values(), user__is_active=True)
    tokens = {token.digest: token for token in found if not token.is_expired}
    _note_use(tokens.values(), timezone.now())
    for token in tokens.values():
        token.user.token = token
    return {header: tokens[digest].user for header, digest in digests.items() if digest in tokens}


def _note_use(tokens: Iterable[Token], now: datetime) -> None:
    if due := [token for token in tokens if not token.last_used_at or now - token.last_used_at > USE_PRECISION]:
        for token in due:
            token.last_used_at = now
        with suppress(OperationalError):  # A full disk must not stop those who come to read, or to free it.
            Token.objects.filter(pk__in=[token.pk for token in due]).update(last_used_at=now)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
