"""OAuth 2 (RFC 6749), with the client's own credentials or a refresh token."""

import json
import time
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from webcrawl.engine.auth.base import SIGN_IN_IS_DOWN, Grant, SignInError
from webcrawl.engine.auth.errand import Errand, address, fingerprint
from webcrawl.engine.auth.signs import text_of
from webcrawl.rules.errors import PageError
from webcrawl.rules.urls import host_of, origin_of

KEEP_SECONDS = 400 * 24 * 3600
_EARLY_SECONDS = 60


async def with_oauth(errand: Errand) -> Grant:
    url = address(errand.auth.token_url, errand.origins)
    # The start hosts too: the token that they get is as good as the secret that bought it.
    if not (first := errand.reveal(errand.auth.refresh_token, url, *errand.origins)):
        return _grant(await _ask(errand, url, {"grant_type": "client_credentials"}))
    # A server that rotates refresh tokens takes each only once, so all runs and previews pass one along.
    key, store = fingerprint("refresh", url, first), errand.equipment.keyring.store
    turn = errand.equipment.budget.share(f"refresh of {key}", 1)
    await turn.acquire()
    try:
        errand.revealed.add(current := await store.load(key) or first)
        answer = await _ask(errand, url, {"grant_type": "refresh_token", "refresh_token": current})
        await store.save(key, str(answer.get("refresh_token") or current), KEEP_SECONDS)
    finally:
        turn.release()
    return _grant(answer)


async def _ask(errand: Errand, url: str, grant: dict[str, str]) -> dict[str, Any]:
    auth, headers = errand.auth, {"Accept": "application/json"}
    client, secret = errand.reveal(auth.client_id, url), errand.reveal(auth.client_secret, url, *errand.origins)
    fields = grant | {"scope": auth.scope or ""}
    if secret and auth.client_auth == "basic":
        pair = b64encode(f"{quote(client, safe='')}:{quote(secret, safe='')}".encode()).decode()
        headers["Authorization"] = f"Basic {pair}"
        errand.revealed.add(pair)
    else:
        fields |= {"client_id": client, "client_secret": secret}
    fields |= {name: errand.reveal(text, url, *errand.origins) for name, text in auth.fields.items()}
    body = urlencode({name: value for name, value in fields.items() if value})
    _, answer = await errand.ask(url, body, headers, home={origin_of(url)})
    data = _read(text_of(answer))
    if answer.status < 300 and isinstance(data.get("access_token"), str) and data["access_token"]:
        return data
    error = str(data.get("error", ""))
    if error in ("temporarily_unavailable", "server_error", "slow_down"):
        raise PageError(SIGN_IN_IS_DOWN, f"The server answered {error}.", retry=True)
    said = errand.quote(url, f"{error} {data.get('error_description', '')}")
    if error == "invalid_grant" and auth.refresh_token:
        raise SignInError(f"{host_of(url)} refused the refresh token.{said} Put a new one in auth.refresh_token.")
    if error or answer.status in (400, 401, 403):
        raise SignInError(
            f"{host_of(url)} refused the client ({answer.status}).{said} Check auth.client_id, client_secret and "
            "scope. Some servers need `client_auth: body`."
        )
    raise SignInError(f"{host_of(url)} answered {answer.status} without an access token. Check auth.token_url.")


def _read(text: str) -> dict[str, Any]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return dict(parse_qsl(text))
    return data if isinstance(data, dict) else {}


def _grant(answer: dict[str, Any]) -> Grant:
    try:
        seconds = float(answer.get("expires_in", 0))
    except (TypeError, ValueError, OverflowError):
        seconds = 0
    renew_at = time.time() + seconds - min(_EARLY_SECONDS, seconds / 5) if 0 < seconds < 1e10 else None
    return Grant({"Authorization": f"Bearer {answer['access_token']}"}, renew_at=renew_at)
