"""Hands a letter to a channel: behind the guard, within a time limit, and with no credential in any error."""

import ssl
import threading

from django.conf import settings

from webcrawl_alerts.channels import settings_of
from webcrawl_alerts.letters import Letter
from webcrawl_alerts.models import Channel
from webcrawl_alerts.transports import TRANSPORTS
from webcrawl_deliveries.guarding import Fence
from webcrawl_deliveries.scrubbing import scrub
from webcrawl_deliveries.senders.base import DeliveryError, SetupError

LIMIT_SECONDS = 30.0


def transmit(channel: Channel, letter: Letter) -> DeliveryError | None:
    """Why it failed. A server that drips its answer beats every socket timeout, so a thread does the waiting."""
    outcome: list[DeliveryError | None] = []
    thread = threading.Thread(target=lambda: outcome.append(_send(channel, letter)), name="letter", daemon=True)
    thread.start()
    thread.join(LIMIT_SECONDS)
    return outcome[0] if outcome else DeliveryError(f"The server did not answer within {LIMIT_SECONDS:g} seconds.")


def _send(channel: Channel, letter: Letter) -> DeliveryError | None:
    if not (own := settings_of(channel)):
        return SetupError("Its settings were encrypted with another key. Enter them again.")
    transport = TRANSPORTS[channel.type]
    fence = Fence(settings.ALLOW_NETWORKS if transport.is_guarded else None)
    try:
        with fence.around():
            transport.send(own, letter)
    except Exception as error:
        if fence.refused and not fence.has_admitted:
            return SetupError(
                f"{fence.refused} is a private, loopback or link-local address. To send there, start webcrawl with "
                f"WEBCRAWL_ALLOW_NETWORKS={fence.refused}."
            )
        text = scrub(_cause(error), transport.credentials(own))
        if isinstance(error, DeliveryError):
            return type(error)(text, wait_seconds=error.wait_seconds)
        return DeliveryError(text)
    return None


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"The server's certificate is not trusted: {error.verify_message}."
    if isinstance(error, ssl.SSLError):
        return f"The server does not speak TLS there ({error.reason}). Check the port and the encryption."
    if isinstance(error, TimeoutError):
        return "The server did not answer in time."
    if isinstance(error, OSError) and error.strerror:
        return f"The server cannot be reached: {error.strerror}."
    return str(error) or type(error).__name__
