from datetime import datetime
from typing import Literal, cast

from django.db import transaction
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, call
from webcrawl.web.shapes import Answer, Body, Listing, ignoring
from webcrawl_accounts import users
from webcrawl_accounts.api.tokens import ApiToken, shown_token
from webcrawl_accounts.audit.recording import address_of, reword
from webcrawl_accounts.lookups import link_url, user_or_404
from webcrawl_accounts.models import Link, User

Role = Literal["viewer", "editor", "admin"]


class Person(Answer):
    name: str
    role: Role
    active: bool
    signs_in_with: Literal["password", "sso"] | None
    """Null for a user who is invited, or has only tokens."""
    last_sign_in_at: datetime | None


class OwnAccount(Person):
    token: ApiToken | None
    """The one that this call came with."""


class PersonWithLink(Person):
    link: str
    """Whoever opens it chooses the user's password, once. It is never shown again."""
    link_expires_at: datetime


class Invitation(Body):
    name: str
    role: Role


@ignoring(Person)
class PersonChange(Body, total=False):
    role: Role
    active: bool
    """False ends the user's sessions, and suspends their tokens."""


class PasswordChange(Body):
    current: str
    password: str


def _shown(user: User) -> Person:
    return {
        "name": user.username,
        "role": cast(Role, user.role),
        "active": user.is_active,
        "signs_in_with": "sso" if user.identity else "password" if user.has_usable_password() else None,
        "last_sign_in_at": user.last_login,
    }


def _with_link(view: APIView, user: User, code: str) -> PersonWithLink:
    view.headers["Cache-Control"] = "no-store"
    expires_at = Link.objects.get(user=user).expires_at
    return {**_shown(user), "link": link_url(view.request, code), "link_expires_at": expires_at}


class Account(APIView):
    @call("getAccount")
    def get(self, request: Request) -> OwnAccount:
        """Read who you are, and what your token may do."""
        user = cast(User, request.user)
        return {**_shown(user), "token": shown_token(user.token) if user.token else None}


class Password(APIView):
    @call("changePassword")
    def post(self, request: Request, body: PasswordChange) -> None:
        """Change your password. It ends your sessions, and leaves your tokens."""
        users.change_password(cast(User, request.user), body["current"], body["password"], address_of(request))


class UserList(APIView):
    @call("listUsers")
    def get(self, request: Request) -> Listing[Person]:
        """List the users."""
        return by_id(request, User.objects.all(), _shown)

    @call("inviteUser", status=201)
    def post(self, request: Request, body: Invitation) -> PersonWithLink:
        """Invite a user. Send them the link, which lasts a week."""
        user, code = users.invite(body["name"], body["role"])
        reword(request, f"Invite {user.username}, with the role {user.role}")
        return _with_link(self, user, code)


class UserDetail(APIView):
    @call("getUser")
    def get(self, request: Request, name: str) -> Person:
        """Read a user."""
        return _shown(user_or_404(name))

    @call("changeUser")
    def patch(self, request: Request, name: str, body: PersonChange) -> Person:
        """Change a user's role, or deactivate or activate them. The last admin stays."""
        user = user_or_404(name)
        changes = [f"role from {user.role} to {body['role']}"] if "role" in body else []
        changes += ["activate" if body["active"] else "deactivate"] if "active" in body else []
        reword(request, f"Change the user {name}: {', '.join(changes) or 'nothing'}")
        with transaction.atomic():
            if "role" in body:
                users.set_role(user, body["role"])
            users.change_user(user, is_active=body.get("active"))
        return _shown(user)

    @call("deleteUser")
    def delete(self, request: Request, name: str) -> None:
        """Delete a user who is deactivated. Their spiders and runs stay."""
        users.delete_user(user_or_404(name))


class UserLink(APIView):
    @call("createPasswordLink", status=201)
    def post(self, request: Request, name: str) -> PersonWithLink:
        """Make a link with which a user chooses a new password. Their earlier link stops working."""
        return _with_link(self, user := user_or_404(name), users.make_link(user))
