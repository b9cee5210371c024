"""The ways of signing in. Each makes one attempt, and raises SignInError if it is refused."""

import re
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode, urlsplit

from webcrawl.engine.auth.base import COOKIE_FILE, Grant, SignInError
from webcrawl.engine.auth.cookie_files import read_cookies
from webcrawl.engine.auth.errand import Errand, address
from webcrawl.engine.auth.login_forms import complaint_in, find_form
from webcrawl.engine.auth.oauth import with_oauth
from webcrawl.engine.auth.signs import Signs, text_of
from webcrawl.rules.errors import SettingError
from webcrawl.rules.urls import host_of, origin_of


async def _with_token(errand: Errand) -> Grant:
    auth = errand.auth
    token, header = errand.reveal(auth.token, *errand.origins).strip(), auth.header.title()
    is_bare = header == "Authorization" and " " not in token
    scheme = ("Bearer" if is_bare else "") if auth.scheme is None else auth.scheme
    return Grant({header: f"{scheme} {token.removeprefix(f'{scheme} ')}".strip()})


async def _with_basic(errand: Errand) -> Grant:
    pair = ":".join(errand.reveal(text, *errand.origins) for text in (errand.auth.username, errand.auth.password))
    return Grant({"Authorization": f"Basic {b64encode(pair.encode()).decode()}"})


async def _with_cookies(errand: Errand) -> Grant:
    auth, now, jar = errand.auth, time.time(), errand.visitor.cookies
    if auth.path and COOKIE_FILE not in errand.equipment.secrets.by_name:
        raise SignInError(errand.equipment.keyring.no_file, can_resume=True)
    text = errand.secret(COOKIE_FILE, *errand.origins) if auth.path else errand.reveal(auth.cookies, *errand.origins)
    try:
        file = read_cookies(text, errand.origins, now=now)
    except SettingError as error:
        raise SignInError(f"{auth.path or 'auth.cookies'}: {error}", can_resume=True) from None
    errand.visitor.journal.log("info", " ".join(file.notes))
    for host, origin in {urlsplit(origin).hostname or "": origin for origin in errand.origins}.items():
        headers = [
            f"{one.name}={one.value}; Path={one.path}"
            + (f"; Domain={one.domain}" if one.domain[:1] == "." and not re.fullmatch(r"[\d.]+", host) else "")
            + (f"; Max-Age={int(one.expires - now) + 1}" if one.expires else "")
            + ("; Secure" if one.secure and host not in ("localhost", "127.0.0.1", "::1") else "")  # As in a browser.
            for one in file.usable
            if one.is_for(host)
        ]
        jar.receive(f"{origin}/", headers)
    return Grant(cookies=jar.received)


async def _with_form(errand: Errand) -> Grant:
    auth, login_url = errand.auth, address(errand.auth.url, errand.origins)
    url, page = await errand.ask(login_url)
    if (form := find_form(text_of(page), url, auth)) is None or form.action is None:
        found = f"answered {page.status}" if page.status >= 400 else "has no sign-in form"
        raise SignInError(
            f"The page in auth.url {found}. Check the address and auth.selector. "
            "If a script draws the form, use your browser's cookies instead."
        )
    home = {*errand.visitor.trusted, origin_of(login_url), f"https://{host_of(login_url)}"}
    if (origin := origin_of(form.action)) not in home:
        raise SignInError(f"The form would send the password to {origin}. If that is right, set auth.url to its page.")
    if (auth.username and not form.username_field) or (auth.password and not form.password_field):
        raise SignInError("The form has no named box for the user name or the password. Give them under auth.fields.")
    written = {form.username_field: auth.username, form.password_field: auth.password, **auth.fields}
    # Start hosts that the session's cookies may reach count too: a session is as good as the password.
    sharing = [start for start in errand.origins if _may_share_cookies(start, form.action)]
    typed = {name: errand.reveal(text, form.action, *sharing) for name, text in written.items() if text is not None}
    # Always by POST: in an address, the password would be in the site's logs.
    headers = {"Origin": origin_of(url), "Referer": url}
    url, answer = await errand.ask(form.action, urlencode(form.filled(typed)), headers, home={origin})
    sign = Signs(auth, login_url).sign_on_page(url, answer, form.password_field)
    if sign or answer.status == 401 or (url == form.action and answer.status >= 400):
        raise SignInError(
            f"{host_of(form.action)} refused the user name or password: it {sign or f'answered {answer.status}'}."
            f"{errand.quote(url, complaint_in(text_of(answer)))} Check auth.username and auth.password."
        )
    return Grant(cookies=errand.visitor.cookies.received, password_field=form.password_field)


def _may_share_cookies(one: str, other: str) -> bool:
    """A cookie knows no ports, and may be set for a whole domain."""
    first, second = (urlsplit(url).hostname or "" for url in (one, other))
    return first == second or (not first[-1:].isdigit() and first.split(".")[-2:] == second.split(".")[-2:])


METHODS: dict[str, Callable[[Errand], Awaitable[Grant]]] = {
    "token": _with_token,
    "basic": _with_basic,
    "cookies": _with_cookies,
    "form": _with_form,
    "oauth": with_oauth,
}
