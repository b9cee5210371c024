"""A POST that is repeated with its Idempotency-Key is done once, whichever process gets it."""

import json
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from webcrawl.config import ConfigError
from webcrawl.db.encryption import decrypt, encrypt
from webcrawl.errors import Conflict
from webcrawl.keys import lasting_digest
from webcrawl.web.api import DataclassRenderer, error_body
from webcrawl_api.models import KeyedCall

LONGEST_CALL = timedelta(minutes=5)


def once(request: Request, key: str, sent: bytes, answer: Callable[[], Response]) -> Response:
    """A call that is refused has done nothing, so its key stays free."""
    whose = {"user_id": request.user.pk, "key_digest": _digest(key.encode(errors="replace"))}
    asked = _digest(request.path.encode(errors="replace") + b"\0" + _normal(sent))
    if earlier := KeyedCall.objects.filter(**whose).first():
        return _repeat(earlier, asked)
    try:
        with transaction.atomic():
            mine = KeyedCall.objects.filter(pk=KeyedCall.objects.create(**whose, request_digest=asked).pk)
    except IntegrityError:
        return _under_way()
    try:
        response = answer()
    except Exception:
        mine.delete()
        raise
    text = DataclassRenderer().render(response.data).decode() or "null"
    mine.update(status=response.status_code, encrypted_answer=encrypt(text))
    return response


def _digest(data: bytes) -> str:
    """Keyed, since a body may be little more than a password."""
    return lasting_digest(settings.SECRET_KEY, f"keyed call {data.decode('latin-1')}").hex()


def _normal(sent: bytes) -> bytes:
    """Spacing and the order of keys may differ between two tries of one program."""
    try:
        return json.dumps(json.loads(sent or "{}"), sort_keys=True).encode()
    except (ValueError, RecursionError):
        return sent


def _repeat(earlier: KeyedCall, asked: str) -> Response:
    if earlier.request_digest != asked:
        raise Conflict("This Idempotency-Key was used for another path or body. Use a new key.")
    if earlier.status is None:
        if timezone.now() - earlier.created_at < LONGEST_CALL:
            return _under_way()
        raise Conflict(
            "The first call with this Idempotency-Key was cut off. If it did not take effect, use a new key."
        )
    try:
        data = json.loads(decrypt(earlier.encrypted_answer))
    except ConfigError as error:
        raise Conflict("The call with this Idempotency-Key was done, but the secret key has changed since.") from error
    return Response(data, earlier.status, headers={"Idempotent-Replayed": "true"})


def _under_way() -> Response:
    message = "The first call with this Idempotency-Key is still under way. Repeat this one to get its answer."
    return Response(error_body(message, "Idempotency-Key"), 409, headers={"Retry-After": "1"})
