from datetime import datetime
from typing import NotRequired, Required

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.web.calls import call, listing
from webcrawl.web.query import BadInput, id_cursor
from webcrawl.web.shapes import Answer, Body, Listing, ignoring
from webcrawl_accounts import secrets
from webcrawl_accounts.models import Secret
from webcrawl_spiders.secrets import Use, usage


class StoredSecret(Answer):
    name: str
    value: str
    """Always a mask."""
    hosts: list[str]
    spiders: list[str]
    """Those that use it."""
    pasted_into: str | None
    updated_at: datetime
    notes: NotRequired[list[str]]
    """Warnings about a value that was just saved."""


class NewSecret(Body, total=False):
    name: Required[str]
    value: Required[str]
    hosts: list[str]
    """Those that may get it, at least one. `*.example.com` stands for every host below example.com."""


@ignoring(StoredSecret)
class SecretChange(Body, total=False):
    name: str
    value: str
    """Left out, or the mask, it keeps the present value."""
    hosts: list[str]


def _shown(secret: Secret, use: Use) -> StoredSecret:
    return {
        "name": secret.name,
        "value": secrets.MASK,
        "hosts": secret.hosts,
        "spiders": [spider.name for spider in use.spiders],
        "pasted_into": use.owner.name if use.owner else None,
        "updated_at": secret.updated_at,
    }


def _saved(secret: Secret, value: str) -> StoredSecret:
    shown = _shown(secret, usage([secret])[0])
    if notes := secrets.warnings_about(value):
        shown["notes"] = notes
    return shown


def _change(name: str, body: SecretChange) -> StoredSecret:
    secret = secrets.secret_or_404(name)
    if body.get("name", name) != name:
        raise BadInput("name", "A secret cannot be renamed, since rules name it. Add another one.")
    secrets.change_secret(secret, body.get("value", ""), body.get("hosts"))
    return _saved(secret, body.get("value", ""))


class SecretList(APIView):
    @call("listSecrets")
    def get(self, request: Request) -> Listing[StoredSecret]:
        """List the secrets, without their values."""

        def fetch(limit: int) -> list[tuple[Secret, Use]]:
            found = list(Secret.objects.filter(pk__gt=id_cursor(request.GET, default=0)).order_by("pk")[:limit])
            return list(zip(found, usage(found), strict=True))

        return listing(request, fetch, lambda pair: pair[0].pk, lambda pair: _shown(*pair))

    @call("createSecret", status=201)
    def post(self, request: Request, body: NewSecret) -> StoredSecret:
        """Store a secret. Rules use it as `{secret.NAME}`."""
        return _saved(secrets.create_secret(body["name"], body["value"], body.get("hosts", [])), body["value"])


class SecretDetail(APIView):
    @call("getSecret")
    def get(self, request: Request, name: str) -> StoredSecret:
        """Read a secret's hosts and users."""
        secret = secrets.secret_or_404(name)
        return _shown(secret, usage([secret])[0])

    @call("putSecret")
    def put(self, request: Request, name: str, body: SecretChange) -> StoredSecret:
        """Change a secret, as PATCH does."""
        return _change(name, body)

    @call("changeSecret")
    def patch(self, request: Request, name: str, body: SecretChange) -> StoredSecret:
        """Change a secret's value or hosts."""
        return _change(name, body)

    @call("deleteSecret")
    def delete(self, request: Request, name: str) -> None:
        """Delete a secret."""
        secrets.secret_or_404(name).delete()
