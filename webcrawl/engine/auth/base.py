"""What the ways of signing in have in common, and what an installation gives them."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from webcrawl.rules.errors import FatalError, PageError

SIGN_IN_FAILED = "Sign-in failed"
SIGN_IN_IS_DOWN = "Sign-in is down"


class SignInError(FatalError):
    def __init__(self, message: str, *, can_resume: bool = False, cause: str = SIGN_IN_FAILED) -> None:
        super().__init__(cause, message, can_resume=can_resume)


class SignedOut(PageError):
    """The site answered as it would to a stranger. `sign` says how."""

    def __init__(self, sign: str, otherwise: PageError | None = None) -> None:
        """`otherwise` is what is wrong with the page if the session proves to be good."""
        message = (
            f"The site {sign}, though the spider is signed in. The account may have no right to this page. "
            "If the page is in order, name the site's real sign of a lost session in auth.signed_out_when."
        )
        super().__init__("Signed out", message)
        self.sign = sign
        self.otherwise = otherwise


@dataclass
class Grant:
    """What one sign-in gave."""

    headers: dict[str, str] = field(default_factory=dict, repr=False)
    cookies: dict[str, list[Any]] = field(default_factory=dict, repr=False)
    """As `Cookies.received`."""
    renew_at: float | None = None
    password_field: str = ""


class Store(Protocol):
    """A write can be read at once by every process."""

    async def load(self, key: str) -> Any: ...

    async def save(self, key: str, value: Any, keep_seconds: float) -> None: ...


class OwnStore:
    """For a visitor that shares with nobody."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    async def load(self, key: str) -> Any:
        return self.values.get(key)

    async def save(self, key: str, value: Any, keep_seconds: float) -> None:
        self.values[key] = value


@dataclass
class Keyring:
    store: Store = field(default_factory=OwnStore)
    scope: str = ""
    """Visitors with the same scope and credentials share one session."""
    can_wait: bool = False
    """For a sign-in server that is down."""
    no_file: str = "The cookie file in auth.path is not at hand."
    """Why the secret COOKIE_FILE is missing, if it is."""


COOKIE_FILE = "auth.path"
"""The secret that holds that file. No stored secret has a dot in its name."""
