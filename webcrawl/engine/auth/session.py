"""One session for all shifts of a run: whoever first finds it missing or ended signs in, and the others take that."""

import asyncio
import random
import time
import uuid
from collections.abc import AsyncIterator, Set
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from webcrawl.engine.auth.base import COOKIE_FILE, SIGN_IN_IS_DOWN, Grant, SignInError
from webcrawl.engine.auth.errand import Errand, fingerprint
from webcrawl.engine.auth.methods import METHODS
from webcrawl.engine.auth.wallet import Wallet
from webcrawl.engine.retries import backoff_seconds
from webcrawl.rules.errors import PageError
from webcrawl.rules.markers import PLACEHOLDER
from webcrawl.rules.schema.auth import Auth

if TYPE_CHECKING:
    from webcrawl.engine.visitor import Visitor

RUN_SECONDS = 7 * 24 * 3600
PREVIEW_SECONDS = 3600
REFUSAL_SECONDS = 60
"""For so long a refusal is repeated without asking the site, to other shifts and to previews."""
ATTEMPTS_WHILE_DOWN = 7


@dataclass(frozen=True)
class State:
    id: str = ""
    grant: Grant = field(default_factory=Grant)
    began_at: float = 0.0
    count: int = 0
    witness: list[Any] | None = None
    """The first request that the site answered with these credentials."""
    refusal: str = ""


class Session:
    def __init__(self, visitor: "Visitor", auth: Auth, origins: Set[str], wallet: Wallet) -> None:
        self.visitor = visitor
        self.auth = auth
        self.origins = origins
        self.wallet = wallet
        self.keyring = visitor.equipment.keyring
        written, secrets = auth.model_dump_json(), visitor.equipment.secrets.by_name
        self.credentials = [secrets[name] for name in (COOKIE_FILE, *PLACEHOLDER.findall(written)) if name in secrets]
        values = [(one.value, one.hosts) for one in self.credentials]
        self.key = fingerprint(self.keyring.scope, written, values, sorted(origins))
        self.state = State()
        self.failure: SignInError | None = None
        self.lock = asyncio.Lock()
        self.attempt: asyncio.Task[None] | None = None

    @property
    def is_good(self) -> bool:
        renew_at = self.state.grant.renew_at
        return bool(self.state.id) and not self.failure and (renew_at is None or time.time() < renew_at)

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """In the whole cluster, and with what others have found out meanwhile. Hold `lock` first."""
        if self.failure:
            raise self.failure
        turn = self.visitor.equipment.budget.share(f"sign-in of {self.key}", 1)
        await turn.acquire()
        try:
            await self.catch_up()
            yield
        except SignInError as error:
            if not (error.can_resume or self.failure):
                await self.keyring.store.save(self.key, asdict(State(refusal=error.message)), REFUSAL_SECONDS)
            self.failure = error
            raise
        finally:
            turn.release()

    async def catch_up(self) -> None:
        if stored := await self.keyring.store.load(self.key):
            if stored["refusal"]:
                self.failure = SignInError(stored["refusal"])
                raise self.failure
            self._take(State(**stored | {"grant": Grant(**stored["grant"])}))

    async def keep(self, **changes: Any) -> None:
        state = replace(self.state, **changes)
        await self.keyring.store.save(
            self.key, asdict(state), RUN_SECONDS if self.keyring.can_wait else PREVIEW_SECONDS
        )
        self._take(state)

    def _take(self, state: State) -> None:
        if state.id != self.state.id:
            self.wallet.fill(state.id, state.grant)
        self.state = state

    async def begin(self) -> None:
        """While `alone`. Waits for a server that is down, and raises SignInError for all else."""
        journal, attempts = self.visitor.journal, ATTEMPTS_WHILE_DOWN if self.keyring.can_wait else 1
        for attempt in range(1, attempts + 1):
            if self.attempt is None or self.attempt.done():
                self.attempt = asyncio.create_task(self._attempt())
            try:
                # A shift that ends now must still store the refresh token that replaces the one it has spent.
                return await (asyncio.shield(self.attempt) if self.auth.refresh_token else self.attempt)
            except SignInError:
                raise
            except PageError as error:
                if not error.retry:
                    raise SignInError(f"The sign-in could not be made. {error.message}", can_resume=True) from None
                trouble = f"The sign-in server is not answering ({error.cause})"
            if attempt < attempts:
                journal.log("warning", f"{trouble}. Pages wait for it.")
                await asyncio.sleep(backoff_seconds(attempt, chance=random.random()))
        message = f"{trouble}. The credentials were not refused: try again later."
        raise SignInError(message, can_resume=True, cause=SIGN_IN_IS_DOWN)

    async def _attempt(self) -> None:
        grant = await METHODS[self.auth.type](Errand(self.visitor, self.auth, self.origins))
        await self.keep(id=uuid.uuid4().hex, grant=grant, began_at=time.time(), count=self.state.count + 1)
        if self.auth.type in ("form", "oauth"):
            self.visitor.journal.log("info", "Signed in." if self.state.count == 1 else "Signed in again.")

    async def close(self) -> None:
        if self.attempt:
            await asyncio.gather(self.attempt, return_exceptions=True)
