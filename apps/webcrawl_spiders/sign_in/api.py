from typing import TYPE_CHECKING, cast

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.rules.schema.auth import Auth
from webcrawl.web.calls import call
from webcrawl.web.shapes import Answer, Json, like_model
from webcrawl_accounts.models import User
from webcrawl_accounts.secrets import MASK
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.models import Version
from webcrawl_spiders.sign_in import services

if TYPE_CHECKING:
    SignInChange = Json
else:
    SignInChange = like_model("SignInChange", Auth)


class SiteSignIn(Answer):
    auth: Json | None
    """The rules' `auth`, with its credentials masked."""
    version: int
    notes: list[str]


def _shown(version: Version) -> SiteSignIn:
    auth = {key: MASK if key in services.CREDENTIALS else one for key, one in services.written_auth(version).items()}
    return {"auth": auth or None, "version": version.number, "notes": list(version.notes)}


class SignIn(APIView):
    @call("getSignIn")
    def get(self, request: Request, name: str) -> SiteSignIn:
        """Read how a spider signs in to its site."""
        return _shown(spider_or_404(name).latest_version())

    @call("setSignIn")
    def put(self, request: Request, name: str, body: SignInChange) -> SiteSignIn:
        """Set how a spider signs in. Credentials are stored as secrets, and the rules get a new version."""
        return _shown(services.save_sign_in(spider_or_404(name), body, cast(User, request.user)))

    @call("deleteSignIn")
    def delete(self, request: Request, name: str) -> None:
        """Stop signing in."""
        services.save_sign_in(spider_or_404(name), {}, cast(User, request.user))


class SignInTest(APIView):
    @call("testSignIn", fetches=True)
    def post(self, request: Request, name: str) -> services.Trial:
        """Sign in, and read the first page."""
        return services.try_sign_in(spider_or_404(name))
