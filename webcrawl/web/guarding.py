"""What holds for every answer: the content policy, and HTTPS where the server is set up for it."""

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from webcrawl.web.api import JUST_DELETED
from webcrawl.web.views import not_found

POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; form-action 'self'; base-uri 'none'"


def _needs_https(request: HttpRequest) -> HttpResponse:
    context = {"public_url": settings.PUBLIC_URL, "peer": request.META.get("REMOTE_ADDR")}
    return render(request, "accounts/needs_https.html", context, status=400)


class PageMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        # Behind a proxy that does not report HTTPS, Django's redirect would go round for ever.
        if settings.SECURE_SSL_REDIRECT and response.status_code == 301 and not request.is_secure():
            response = _needs_https(request)
        # A view may set a whole policy of its own. Less than that would leave scripts unchecked.
        if "default-src" not in response.get("Content-Security-Policy", ""):
            parents = "'self'" if response.get("X-Frame-Options") == "SAMEORIGIN" else "'none'"
            response["Content-Security-Policy"] = f"{POLICY}; frame-ancestors {parents}"
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return not_found(request, Http404(JUST_DELETED)) if isinstance(error, ObjectDoesNotExist) else None
