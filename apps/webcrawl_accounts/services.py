import hashlib
import secrets

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.core import signing
from django.db import transaction

from webcrawl_accounts.models import Token, User

_SETUP_SALT = "webcrawl first admin"
SETUP_LINK_SECONDS = 24 * 3600


def ensure_user(name: str, role: str | None) -> User:
    """A new user is an editor unless told otherwise, and has no password. Raises ValidationError for a bad name."""
    user = User.objects.filter(username=name).first()
    user = user or User(username=name, role=User.Role.EDITOR, password=make_password(None))
    user.role = role or user.role
    user.full_clean()
    user.save()
    return user


def issue_token(user: User) -> str:
    token = f"wc_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, digest=_digest(token))
    return token


def user_for_header(authorization: str) -> User | None:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    return User.objects.filter(tokens__digest=_digest(token.strip()), is_active=True).first()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def needs_first_admin() -> bool:
    admins = User.objects.filter(role=User.Role.ADMIN)
    return not admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists()


def make_setup_code() -> str:
    return signing.TimestampSigner(salt=_SETUP_SALT).sign("admin").replace(":", ".")


def is_open_setup_code(code: str) -> bool:
    """A code works until an admin with a password exists, and so only once."""
    try:
        signing.TimestampSigner(salt=_SETUP_SALT).unsign(code.replace(".", ":"), max_age=SETUP_LINK_SECONDS)
    except signing.BadSignature:
        return False
    return needs_first_admin()


@transaction.atomic
def set_password(name: str, password: str, role: str | None) -> User:
    user = ensure_user(name, role)
    user.set_password(password)
    user.save(update_fields=["password"])
    return user
