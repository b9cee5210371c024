"""How a site shows that it does not know its visitor."""

import re
from urllib.parse import parse_qsl, urlsplit

from w3lib.encoding import html_to_unicode

from webcrawl.engine.auth.login_forms import find_form
from webcrawl.engine.fetchers.base import Answer
from webcrawl.rules.blocking import BlockTest
from webcrawl.rules.interface import Response
from webcrawl.rules.schema.auth import Auth
from webcrawl.rules.urls import request_url

_PLACE = r"(?:/(?:wp-)?{0}(?:\.\w+)?/?(?:\?|\Z)|[?&](?:do|action|mode)={0}(?:&|\Z)|Special(?::|%3A)User{0})"
_SIGN_IN = re.compile(_PLACE.format("(?:log|sign)[-_]?[io]n") + "|[?&](?:redirect_uri|SAMLRequest)=", re.IGNORECASE)
_SIGN_OUT = re.compile(_PLACE.format("(?:log|sign)[-_]?o(?:ut|ff)"), re.IGNORECASE)
_PASSWORD_BOX = re.compile(rb"""type=["']?(?:password|secret\.)""", re.IGNORECASE)


def signs_in(url: str) -> bool:
    return bool(_SIGN_IN.search(url))


def signs_out(url: str) -> bool:
    return bool(_SIGN_OUT.search(url))


def text_of(answer: Answer) -> str:
    return html_to_unicode(answer.headers.get("Content-Type"), answer.body)[1]


class Signs:
    def __init__(self, auth: Auth, login_url: str) -> None:
        self.auth = auth
        self.login = urlsplit(login_url)
        self.named = BlockTest(auth.signed_out_when) if auth.signed_out_when else None

    def sign_of(self, url: str, answer: Answer, password_field: str) -> str:
        """The sign, as it follows "The site", or nothing."""
        if answer.status == 401:
            return "answered 401 Unauthorized"
        if 300 <= answer.status < 400:
            target = request_url(url, answer.location)
            is_sent_away = target and self._is_login(target) and not self._is_login(url)
            return "redirected to its sign-in page" if is_sent_away else ""
        return "" if self._is_login(url) and not self.named else self.sign_on_page(url, answer, password_field)

    def sign_on_page(self, url: str, answer: Answer, password_field: str) -> str:
        content_type = answer.headers.get("Content-Type", "")
        if self.named:
            is_met = self.named.matches(Response(url, answer.body, content_type, 0.0))
            return "showed what auth.signed_out_when describes" if is_met else ""
        if self.auth.type not in ("form", "cookies") or "json" in content_type or not _PASSWORD_BOX.search(answer.body):
            return ""
        if (form := find_form(text_of(answer), url, self.auth)) is None:
            return ""
        is_same = password_field in ("", form.password_field) or form.password_field.startswith("secret.")
        # One that asks for no name confirms something, for a visitor who is signed in.
        is_for_strangers = form.username_field or (password_field and not self.auth.username)
        return "showed its sign-in form" if is_same and is_for_strangers else ""

    def _is_login(self, url: str) -> bool:
        own, other = self.login, urlsplit(url)
        if (other.netloc, other.path) == (own.netloc, own.path) and (own.query or own.path != "/"):
            return set(parse_qsl(own.query)) <= set(parse_qsl(other.query)) or signs_in(url)
        return signs_in(url)
