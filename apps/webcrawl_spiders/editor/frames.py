"""The sandboxed frame that shows a page, the styles and images that it may load, and pictures that items name."""

import asyncio
import secrets
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.templatetags.static import static
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.clickjacking import xframe_options_sameorigin
from xxhash import xxh3_128_hexdigest

from webcrawl.engine.equipment import Equipment
from webcrawl.engine.guard import Guard
from webcrawl.engine.journal import Journal
from webcrawl.engine.visitor import Visitor
from webcrawl.rules.documents.base import Document, Reading
from webcrawl.rules.editing.scene import surface_of
from webcrawl.rules.editing.snapshot import rewrite_css
from webcrawl.rules.errors import PageError, RulesError
from webcrawl.rules.files import PICTURES
from webcrawl.rules.interface import Request, Response
from webcrawl.rules.proposing import obstacle, open_as_it_is
from webcrawl.rules.rendered import Rendered
from webcrawl.rules.schema import Runtime
from webcrawl.rules.suggest.data_requests import DataRequest, find_data_request
from webcrawl.rules.suggest.proposals import Suggestion, suggest
from webcrawl.rules.values import digest, dump_json, load_json
from webcrawl_network.routes import routes_for
from webcrawl_spiders.equipping import preview_budget
from webcrawl_spiders.previews import Recent

# As a browser would load them: as fast as an admin's caps allow, and whatever robots.txt says of crawlers.
_ASSET_RUNTIME = {"rate_limit": 0, "robots": False, "timeout": 8, "max_body_mb": 5}
_ASSET_SECONDS = 15
_ASSET_TYPES = ("image/", "font/", "text/css", "application/font", "application/x-font", "application/octet-stream")


@dataclass
class ShownPage:
    key: str
    response: Response
    reading: Reading
    runtime: Runtime
    """For its assets, which go through the same pools as the page."""

    @property
    def body(self) -> bytes:
        return self.response.body

    def document(self) -> Document:
        """A tree of its own for each caller: threads cannot share one."""
        return open_as_it_is(self.response, self.reading)

    @cached_property
    def findings(self) -> tuple[Suggestion, PageError | None]:
        suggestion = suggest(document := self.document())
        return suggestion, obstacle(document, suggestion)

    @cached_property
    def data_request(self) -> DataRequest | None:
        return find_data_request(self.response, self.reading)


_pages = Recent[str, ShownPage]()
_assets = Recent[str, Response]()


def show(response: Response, reading: Reading, runtime: Runtime | None = None) -> ShownPage:
    pools = runtime.model_dump(include={"proxy_pool", "agent_pool"}) if runtime else {}
    calls = [request.url for request, _ in response.calls] if isinstance(response, Rendered) else None
    key = _signature(digest(response.url, xxh3_128_hexdigest(response.body), reading.encoding, pools, calls).hex())
    if (page := _pages.get(key)) is None:
        page = _pages[key] = ShownPage(key, response, reading, Runtime.model_validate(_ASSET_RUNTIME | pools))
    return page


def _signature(text: str) -> str:
    return salted_hmac("webcrawl frame", text, algorithm="sha256").hexdigest()[:32]


def _asset_url(key: str, url: str) -> str:
    return f"/frame/{key}/asset/?{urlencode({'url': url, 'proof': _signature(f'{key} {url}')})}"


def _page_or_404(key: str) -> ShownPage:
    if page := _pages.get(key):
        return page
    raise Http404("This copy of the page has expired. Fetch it again.")


@xframe_options_sameorigin
def frame(request: HttpRequest, key: str) -> HttpResponse:
    html, nonce = (
        surface_of(_page_or_404(key).document()).render(lambda url: _asset_url(key, url)),
        secrets.token_hex(16),
    )
    style, script = (request.build_absolute_uri(static(name)) for name in ("css/frame.css", "js/frame.js"))
    colours = request.build_absolute_uri(static("css/field-colours.css"))
    ours = f'<link rel="stylesheet" href="{style}"><script nonce="{nonce}" src="{script}"></script>'
    # Ours come first, where nothing that the page leaves open can swallow them.
    doctype = "<!doctype html>" if html.startswith("<!doctype html>") else ""
    response = HttpResponse(doctype + ours + html.removeprefix(doctype))
    assets = request.build_absolute_uri(f"/frame/{key}/asset/")
    response["Content-Security-Policy"] = (
        f"sandbox allow-scripts; default-src 'none'; script-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'; "
        f"style-src 'unsafe-inline' {style} {colours} {assets}; img-src data: {assets}; font-src data: {assets}"
    )
    response["X-DNS-Prefetch-Control"] = "off"
    return response


@login_not_required
def asset(request: HttpRequest, key: str) -> HttpResponse:
    """The frame has no cookie. The proof shows that the address came from a page that an editor opened."""
    url = request.GET.get("url", "")
    is_ours = constant_time_compare(request.GET.get("proof", ""), _signature(f"{key} {url}"))
    if not is_ours or (page := _pages.get(key)) is None:
        return HttpResponse(status=404)
    try:
        fetched = _assets[url] = _assets.get(url) or _fetch(url, page.runtime)
    except (PageError, RulesError):
        return HttpResponse(status=404)
    media_type = fetched.content_type.partition(";")[0].strip().lower()
    if not media_type.startswith(_ASSET_TYPES):
        return HttpResponse(status=404)
    body = fetched.body
    if media_type == "text/css":
        body = rewrite_css(
            Document(fetched, Reading()).decode(), fetched.url, lambda inner: _asset_url(key, inner)
        ).encode()
    headers = {
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        "Access-Control-Allow-Origin": "*",  # For fonts.
        "Cache-Control": "private, max-age=3600",
    }
    return HttpResponse(
        body, f"{media_type}; charset=utf-8" if media_type == "text/css" else media_type, headers=headers
    )


def picture_url(url: str, pools: dict[str, Any]) -> str:
    wanted = dump_json([url, pools])
    return f"/picture/?{urlencode({'of': wanted, 'proof': _signature(wanted)})}"


def picture(request: HttpRequest) -> HttpResponse:
    """Fetched by us, as the spider would: the reader's browser asks nothing of an address that a site chose."""
    if not constant_time_compare(request.GET.get("proof", ""), _signature(wanted := request.GET.get("of", ""))):
        return HttpResponse(status=404)
    url, pools = load_json(wanted)
    try:
        fetched = _assets[url] = _assets.get(url) or _fetch(url, Runtime.model_validate(_ASSET_RUNTIME | pools))
    except (PageError, RulesError):
        return HttpResponse(status=404)
    if (media_type := fetched.content_type.partition(";")[0].strip().lower()) not in (*PICTURES, "image/svg+xml"):
        return HttpResponse(status=404)
    headers = {
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        "Cache-Control": "private, max-age=86400",
    }
    return HttpResponse(fetched.body, media_type, headers=headers)


def _fetch(url: str, runtime: Runtime) -> Response:
    budget = preview_budget()
    routes = routes_for(runtime, budget, can_wait=False, reads_pages=False)

    async def visit() -> Response:
        visitor = Visitor({}, set(), runtime, Equipment(Guard(settings.ALLOW_NETWORKS), budget, routes), Journal())
        try:
            return await asyncio.wait_for(visitor.visit(Request(url)), _ASSET_SECONDS)
        except TimeoutError:
            raise PageError("Timed out", "The host's limits left no turn for it.") from None
        finally:
            await visitor.close()

    return asyncio.run(visit())
