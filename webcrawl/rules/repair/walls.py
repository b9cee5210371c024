"""Recognises a page that stands in for the real one, on which any new path would be wrong."""

import re

from webcrawl.rules.challenges import challenge_in
from webcrawl.rules.documents.html import visible_text
from webcrawl.rules.repair.spots import Spot

SHELL = "an empty shell, which a script may fill in a browser"
_SIGN_IN = re.compile(
    r"\b(?:(?:sign|log) ?(?:in|on)|anmeld\w+|einloggen|connexion|iniciar sesión|accedi|entrar|members only)\b"
    r"|登录|ログイン",
    re.IGNORECASE,
)
_ERROR = re.compile(
    r"^\W*(?:(?:http |error )?[45]\d\d\b(?!.{25})|(?:an |server |internal server |application )?error\W*$|oops\b)"
    r"|\b(?:not (?:be )?found|(?:can.?t|cannot|couldn.t|could not) (?:be )?f(?:i|ou)nd"
    r"|went wrong|error (?:has )?occurred"
    r"|(?:temporarily|service) unavailable|no longer (?:available|exists)|does ?n.t exist|(?:under|for) maintenance"
    r"|be (?:right )?back|access denied|forbidden|bad gateway|too many requests|nicht gefunden|introuvable"
    r"|no encontrada|non trovata|não encontrada|subscribe to (?:continue|read)|before you continue)\b|页面不存在",
    re.IGNORECASE,
)


def wall_in(page: Spot, before: list[Spot]) -> str:
    """What the page is instead. Empty for one that may be real."""
    response = page.document.response
    if challenge := challenge_in(response.status, response.headers or {}, response.body):
        return challenge
    if response.status >= 400:
        return f"an error page (HTTP {response.status})"
    if page.element is None or page.layout is None:
        return ""
    usual = min(map(_size, before))
    is_small = _size(page) < min(usual / 2, 1500)
    is_about_something = any(part.key in ("headline", "sku") for part in page.sources) and not is_small
    if is_about_something or max(page.layout.prose.values(), default=0) > 800:
        return ""
    earlier = {text for old in before for text in _headings(old)}
    news = [text for text in _headings(page) if len(text) < 70 and text not in earlier]
    says_sign_in = any(_SIGN_IN.search(text) for text in news)
    is_new_form = _asks_password(page) and not any(map(_asks_password, before))
    if (says_sign_in and (is_small or _asks_password(page))) or (is_new_form and is_small):
        return "a sign-in page"
    if any(_ERROR.search(text) for text in news):
        return "an error page"
    needs_script = page.element.css_first("script") is not None and _size(page) < min(200, usual / 3)
    return SHELL if needs_script or _size(page) < min(30, usual / 3) else ""


def _size(page: Spot) -> int:
    return page.document.remember("visible size", lambda: len(visible_text(page.element)) if page.element else 0)


def _asks_password(page: Spot) -> bool:
    return page.element is not None and page.element.css_first('input[type="password" i]') is not None


def _headings(page: Spot) -> list[str]:
    titles = [part.text for part in page.sources if part.path == "title"]
    lesser = (part for part in page.shown if part.element is not None and part.element.tag == "h2")
    heading = page.heading or next(lesser, None)
    return titles + ([heading.text] if heading else [])
