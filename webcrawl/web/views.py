"""Pages that belong to no app: health, the demo shop, and errors."""

import sys

from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import REASON_NO_CSRF_COOKIE
from django.shortcuts import render
from django.template.loader import render_to_string

from webcrawl.db.fullness import free_reserve, full_disk
from webcrawl.demo import shop
from webcrawl.web.api import error_body
from webcrawl.web.query import choice
from webcrawl_runs.nodes import has_scheduler


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    """The scheduler counts only on request: a load balancer must not drop the web app for it."""
    needs_scheduler = choice(request.GET, "check", ["scheduler"])
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        if needs_scheduler and not has_scheduler():
            return JsonResponse({"status": "no scheduler is running"}, status=503)
    except Error:
        return JsonResponse({"status": "the database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
def demo_shop(request: HttpRequest, page: str = "") -> HttpResponse:
    shown = shop.render(page)
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; form-action 'self'; base-uri 'none'"
    return HttpResponse(shown.text, shown.content_type, shown.status, headers={"Content-Security-Policy": policy})


def _error(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(error_body(message), status=status)
    context = {"title": title, "message": message}
    if status >= 500:  # The usual page reads the user from the database, which may be what failed.
        return HttpResponse(render_to_string("error.html", context), status=status)
    return render(request, "error.html", context, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 400, "That request cannot be used", str(exception))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 403, "Not allowed", str(exception))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Names the setting, where one is the likely cause."""
    origin, host = request.headers.get("Origin", ""), request.get_host()
    if origin == f"https://{host}" and not request.is_secure():
        message = (
            "Your browser uses HTTPS, but webcrawl was not told so. The proxy must send X-Forwarded-Proto, and "
            f"WEBCRAWL_TRUSTED_PROXIES must list it. This request came from {request.META.get('REMOTE_ADDR')}."
        )
    elif reason.startswith("Origin"):
        message = (
            f"The form was sent from {origin}, but this server was addressed as {request.scheme}://{host}. "
            "If both are webcrawl, make the proxy pass on the Host header, with its port."
        )
    elif reason == REASON_NO_CSRF_COOKIE:
        message = "Your browser sent no cookie. Allow cookies for this site, then go back and reload the page."
    else:
        return _error(request, 403, "This form is out of date", "Go back, reload the page and try again.")
    return _error(request, 403, "This form cannot be accepted", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "There is nothing at this address."
    if exception.args and isinstance(exception.args[0], str):
        message = str(exception)
    elif not request.path.endswith("/"):
        message += " Each of webcrawl's addresses ends with a slash."
    return _error(request, 404, "Not found", message)


def server_error(request: HttpRequest) -> HttpResponse:
    if disk := full_disk(sys.exception()):
        free_reserve()
        return _error(request, 507, "The disk is full", f"{disk} Free some space, then try again.")
    return _error(request, 500, "Something went wrong", "The fault is webcrawl's. The server's log has the details.")
