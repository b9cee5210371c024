from typing import Required

from django.http import Http404
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import by_id, by_place, call
from webcrawl.web.shapes import Answer, Body, Listing, ignoring
from webcrawl_hosts import services
from webcrawl_hosts.models import HostCap


class Cap(Answer):
    host: str
    rate_limit: float | None
    workers: int | None
    note: str


@ignoring(Cap)
class CapChange(Body, total=False):
    rate_limit: float
    """Requests per second."""
    workers: int
    """Requests at once."""
    note: str


class NewCap(CapChange, total=False):
    host: Required[str]


def _shown(cap: HostCap) -> Cap:
    return {"host": cap.name, "rate_limit": cap.rate_limit, "workers": cap.workers, "note": cap.note}


def _set(host: str, body: CapChange) -> Cap:
    rate_limit, workers = body.get("rate_limit"), body.get("workers")
    return _shown(services.set_cap(host, note=body.get("note", ""), rate_limit=rate_limit, workers=workers))


def _cap_or_404(host: str) -> HostCap:
    if cap := HostCap.objects.filter(name=services.host_name(host)).first():
        return cap
    raise Http404(f"There is no cap on {host}.")


class HostList(APIView):
    @call("listHostCaps")
    def get(self, request: Request) -> Listing[Cap]:
        """List the caps on hosts."""
        return by_id(request, HostCap.objects.all(), _shown)

    @call("createHostCap", status=201)
    def post(self, request: Request, body: NewCap) -> Cap:
        """Cap a host. The cap holds for all spiders together, whatever their rules say."""
        return _set(body["host"], body)


class BusyHosts(APIView):
    @call("listBusyHosts")
    def get(self, request: Request) -> Listing[services.BusyHost]:
        """List the hosts that are being crawled."""
        return by_place(request, services.busy_hosts())


class HostDetail(APIView):
    @call("getHostCap")
    def get(self, request: Request, host: str) -> Cap:
        """Read a host's cap."""
        return _shown(_cap_or_404(host))

    @call("setHostCap")
    def put(self, request: Request, host: str, body: CapChange) -> Cap:
        """Set a host's cap."""
        return _set(host, body)

    @call("deleteHostCap")
    def delete(self, request: Request, host: str) -> None:
        """Remove a host's cap."""
        _cap_or_404(host).delete()
