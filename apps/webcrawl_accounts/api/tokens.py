from datetime import datetime
from typing import Annotated, Required, cast

from pydantic import Field
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, call
from webcrawl.web.shapes import Answer, Body, Listing
from webcrawl_accounts import services
from webcrawl_accounts.audit.recording import reword
from webcrawl_accounts.lookups import token_or_404, user_or_404
from webcrawl_accounts.models import Token, User
from webcrawl_accounts.paths import spider_names


class ApiToken(Answer):
    id: int
    name: str
    read_only: bool
    spider: str | None
    """The one spider that it can read and run. Null means all, and an empty text one that was deleted."""
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None
    """To ten minutes."""


class IssuedToken(ApiToken):
    token: str
    """It is never shown again."""


class NewToken(Body, total=False):
    name: Required[str]
    days: Annotated[int, Field(ge=1, le=services.MAX_DAYS)]
    """Until it expires. It never outlives the token that makes it."""
    spider: str
    read_only: bool


def shown_token(token: Token, names: dict[int, str] | None = None) -> ApiToken:
    spider_id = token.spider_id
    return {
        "id": token.pk,
        "name": token.name,
        "read_only": token.read_only,
        "spider": (spider_names([spider_id]) if names is None else names).get(spider_id, "") if spider_id else None,
        "created_at": token.created_at,
        "expires_at": token.expires_at,
        "last_used_at": token.last_used_at,
    }


def _list(request: Request, user: User) -> Listing[ApiToken]:
    names = spider_names()
    return by_id(request, user.tokens.all(), lambda token: shown_token(token, names))


def _revoke(request: Request, user: User, token_id: int) -> None:
    (token := token_or_404(user, token_id)).delete()
    reword(request, f"Revoke the token {token.name} of {user.username}")


class TokenList(APIView):
    @call("listTokens")
    def get(self, request: Request) -> Listing[ApiToken]:
        """List your tokens."""
        return _list(request, cast(User, request.user))

    @call("createToken", status=201)
    def post(self, request: Request, body: NewToken) -> IssuedToken:
        """Make a token for yourself. It can never do more than your role allows at the time."""
        text = services.issue_token(cast(User, request.user), **body)
        self.headers["Cache-Control"] = "no-store"
        return {**shown_token(Token.objects.get(digest=services.digest_of(text))), "token": text}


class TokenDetail(APIView):
    @call("revokeToken")
    def delete(self, request: Request, token_id: int) -> None:
        """Revoke one of your tokens."""
        _revoke(request, cast(User, request.user), token_id)


class UserTokens(APIView):
    @call("listUserTokens")
    def get(self, request: Request, name: str) -> Listing[ApiToken]:
        """List a user's tokens."""
        return _list(request, user_or_404(name))


class UserToken(APIView):
    @call("revokeUserToken")
    def delete(self, request: Request, name: str, token_id: int) -> None:
        """Revoke a user's token."""
        _revoke(request, user_or_404(name), token_id)
