"""What stands in the place of a page. Only what is new counts: a site may have a sign-in box on every page."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from webcrawl.engine.auth.signs import signs_in
from webcrawl.engine.diagnosis import Kind
from webcrawl.rules.documents.base import Document
from webcrawl.rules.documents.html import HtmlDocument

_MAX_NOTICE = 1500
"""Characters. A page that has more that is new to say is not a notice."""
_SAYINGS: dict[Kind, str] = {
    "blocked": r"captcha|(are|you.re) (you )?(a )?(human|(not a )?robot)|unusual (traffic|activity)|access (is )?denied"
    r"|too many requests|rate.limit|(been|are|is) (temporarily )?(blocked|banned)|automated (access|requests|queries)"
    r"|zugriff verweigert|accès refusé|acceso denegado|验证码|访问(过于|太)频繁|人机验证|アクセスが制限",
    "down": r"maintenance|(temporarily|service|currently) unavailable|be (right )?back|something went wrong"
    r"|(server|database|fatal) (connection )?error|error establishing|bad gateway|try again later|wartung"
    r"|mantenimiento|维护|服务器(错误|繁忙)|メンテナンス",
    "moved": r"\b404\b|page (was )?not found|^not found|no such page|(can.?t|cannot|could.?n.?o?t) (be )?f(ou|i)nd"
    r"|(no longer|does.?n.?o?t) exists?|(has|have|we.ve) moved|nicht gefunden|introuvable|no encontrada"
    r"|页面不存在|找不到|页面.{0,4}(丢失|未找到)|見つかりません",
}
_ASKS_TO_SIGN_IN = re.compile(
    r"(please|must|need to) (be )?(log|sign)(ged|ed)?[ -]?in"
    r"|(log|sign)[ -]?in (to (see|view|continue|read)|for |required)"
    r"|members only|(session|token) (has |is )?(expired|invalid)|invalid.token|unauthori[sz]ed|not (logged|signed) in"
    r"|(invalid|missing|expired|incorrect).api.?key|api.?key (is |has )?(invalid|missing|expired|required|not valid)"
    r"|bitte .{0,12}(anmelden|einloggen)|connectez-vous|inicia sesión"
    r"|请先?登录|登录(后|已?过期|失效)|未登录|ログインして",
    re.IGNORECASE,
)
_NOTHING_LISTED = re.compile(
    r"\b(no|0) (\w+ )?(results|products|items|matches|jobs|listings|posts)|nothing (was )?found|sold out"
    r"|keine (ergebnisse|treffer|produkte)|aucun (résultat|produit)|sin resultados|暂无|没有找到|該当する",
    re.IGNORECASE,
)
_EMPTY_MOUNT = ", ".join(f"{name}:empty" for name in ("#root", "#app", "#__next", "#__nuxt", "app-root"))


@dataclass(frozen=True)
class _Seen:
    lines: frozenset[str] = frozenset()
    passwords: int = 0
    scripts: int = 0
    mounts: int = 0


def symptom(url: str, after: Document, before: Document | None) -> Kind | None:
    """`url` is the address that was asked for."""
    now, then = _look_at(after), _look_at(before)
    new = "\n".join(sorted(now.lines - then.lines))
    is_sent_on = after.response.url not in (url, before and before.response.url)
    if is_sent_on and signs_in(after.response.url):
        return "login"
    if is_sent_on and urlsplit(after.response.url).path == "/" != urlsplit(url).path:
        return "moved"
    lost = sum(map(len, then.lines - now.lines))
    is_replaced = len(new) < _MAX_NOTICE and (not before or lost > 0.1 * sum(map(len, then.lines)))
    if _ASKS_TO_SIGN_IN.search(new) and (before or is_replaced):
        return "login"
    if not is_replaced:
        return None
    if now.passwords > then.passwords:
        return "login"
    if _NOTHING_LISTED.search(new):
        return "fewer" if before else None
    for kind, saying in _SAYINGS.items():
        if re.search(saying, new, re.IGNORECASE | re.MULTILINE):
            return kind
    has_new_scripts = now.mounts > then.mounts or (now.scripts > then.scripts and (before or not new))
    return "scripts" if has_new_scripts and len(new) < 200 else None


def has_new_text(after: Document, before: Document | None) -> bool:
    return any(any(map(str.isalpha, line)) for line in _look_at(after).lines - _look_at(before).lines)


def _look_at(document: Document | None) -> _Seen:
    if document is None:
        return _Seen()
    if not isinstance(document, HtmlDocument):
        return _Seen(frozenset(re.split(r'[<>{}\[\],"]+', document.decode()[:1_000_000])))
    root = HtmlDocument(document.response, document.reading).root  # A tree of our own, to change.
    counts = [len(root.css(selector)) for selector in ("input[type=password i]", "script", _EMPTY_MOUNT)]
    root.strip_tags(["script", "style", "noscript", "template"])
    return _Seen(frozenset(" ".join(line.split()) for line in root.text(separator="\0").split("\0")), *counts)
