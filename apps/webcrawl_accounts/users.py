"""Making and changing users, and the one-time links with which they choose a password."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.password_validation import validate_password
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from webcrawl.errors import Conflict
from webcrawl.web.query import BadInput
from webcrawl_accounts import throttle
from webcrawl_accounts.models import Link, User
from webcrawl_accounts.services import digest_of, ensure_user

_SETUP_SALT = "webcrawl first admin"
SETUP_LINK_SECONDS = 24 * 3600
INVITATION_LIFE = timedelta(days=7)
RESET_LIFE = timedelta(days=1)
_SIGNS_IN = Q(is_active=True) & (~Q(password__startswith=UNUSABLE_PASSWORD_PREFIX) | Q(identity__isnull=False))


def needs_first_admin() -> bool:
    return not User.objects.filter(_SIGNS_IN, role=User.Role.ADMIN).exists()


def make_setup_code() -> str:
    return signing.TimestampSigner(salt=_SETUP_SALT).sign("admin").replace(":", ".")


def is_open_setup_code(code: str) -> bool:
    """A code works until an admin can sign in, and so only once."""
    try:
        signing.TimestampSigner(salt=_SETUP_SALT).unsign(code.replace(".", ":"), max_age=SETUP_LINK_SECONDS)
    except signing.BadSignature:
        return False
    return needs_first_admin()


@transaction.atomic
def let_in(name: str, password: str, role: str | None) -> User:
    """For whoever runs the server: it works whatever state the user is in."""
    user = ensure_user(name, role)
    user.is_active = True
    user.save(update_fields=["is_active"])
    set_password(user, password)
    return user


def set_password(user: User, password: str) -> None:
    """It ends the user's sessions, and any open link."""
    try:
        validate_password(password)
    except ValidationError as error:
        raise BadInput("password", " ".join(error.messages)) from error
    user.set_password(password)
    user.save(update_fields=["password"])
    Link.objects.filter(user=user).delete()
    throttle.forgive(user.username)


def change_password(user: User, current: str, new: str, address: str) -> None:
    if not user.has_usable_password():
        raise Conflict("This account has no password to change.")
    attempt = throttle.begin(user.username, address)
    if not user.check_password(current):
        raise BadInput("current", "That is not your current password.")
    throttle.succeed(attempt)
    set_password(user, new)


@transaction.atomic
def invite(name: str, role: str) -> tuple[User, str]:
    """Gives the link's code too."""
    name = User.normalize_username(name.strip())
    user = User(username=name, role=_checked(role), password=make_password(None))
    taken = Conflict(f"There is a user named {name} already. Make a password link for them, or choose another name.")
    try:
        user.clean_fields()
        if not name.strip("."):  # No browser could open its page.
            raise ValidationError(name)
        if User.objects.filter(username__iexact=name).exists():
            raise taken
        user.save()
    except ValidationError as error:
        raise BadInput("name", "A username has 1 to 150 letters, digits and @ . + - _, and no spaces.") from error
    except IntegrityError as error:
        raise taken from error
    return user, make_link(user)


def make_link(user: User) -> str:
    """Gives its code. The user's earlier link stops working."""
    if user.identity:
        raise Conflict(f"{user.username} signs in through the identity provider, and has no password here.")
    if not user.is_active:
        raise Conflict(f"{user.username} is deactivated. Activate the user first.")
    code, life = secrets.token_urlsafe(32), RESET_LIFE if user.has_usable_password() else INVITATION_LIFE
    Link.objects.update_or_create(user=user, defaults={"digest": digest_of(code), "expires_at": timezone.now() + life})
    return code


def open_link(code: str) -> Link | None:
    return Link.objects.filter(digest=digest_of(code), expires_at__gt=timezone.now(), user__is_active=True).first()


@transaction.atomic
def use_link(link: Link, password: str) -> User:
    user = link.user
    if not Link.objects.filter(pk=link.pk, digest=link.digest).delete()[0]:
        raise Conflict("This link was used just now. Ask an admin for another.")
    set_password(user, password)
    return user


@transaction.atomic
def change_user(user: User, *, role: str | None = None, is_active: bool | None = None) -> None:
    # Locked, or two admins could demote each other at once.
    admins = list(User.objects.select_for_update().filter(role=User.Role.ADMIN, is_active=True).order_by("pk"))
    user.refresh_from_db()
    heirs = [one for one in admins if one != user and (one.can_sign_in or not user.can_sign_in)]
    is_last = user in admins and not heirs
    user.role = _checked(role) if role is not None else user.role
    user.is_active = user.is_active if is_active is None else is_active
    if is_last and not (user.is_admin and user.is_active):
        raise Conflict(f"{user.username} is the last admin who can sign in. Make another user an admin first.")
    if not user.is_active:
        user.session_epoch += 1
        Link.objects.filter(user=user).delete()
    user.save(update_fields=["role", "is_active", "session_epoch"])


def set_role(user: User, role: str) -> None:
    """As an admin asks for it."""
    if user.identity and role != user.role:
        raise Conflict(f"The role of {user.username} comes from WEBCRAWL_OIDC_ROLES at each sign-in. Change it there.")
    change_user(user, role=role)


def delete_user(user: User) -> None:
    if not User.objects.filter(pk=user.pk, is_active=False).delete()[0]:
        raise Conflict(f"Deactivate {user.username} first.")


def _checked(role: str) -> str:
    if role not in User.Role.values:
        raise BadInput("role", "The role is viewer, editor or admin.")
    return role
