"""Encryption at rest, with a key derived from the installation's secret key.

Keep the result in a column whose name starts with `encrypted`: that is how a key rotation finds it.
"""

from base64 import urlsafe_b64encode
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils.crypto import salted_hmac

from webcrawl.config import ConfigError

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet

TOKEN_START = "gAAAAA"


def current_keys() -> list[str]:
    """The first is written with."""
    return [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]


def mark_of(key: str) -> str:
    """Tells keys apart without giving them away."""
    return salted_hmac("webcrawl node", "", key, algorithm="sha256").hexdigest()[:16]


@cache
def cipher(*keys: str) -> "MultiFernet":
    from cryptography.fernet import Fernet, MultiFernet  # 7 MB, which many processes never need.

    derived = (salted_hmac("webcrawl at rest", "", key, algorithm="sha256").digest() for key in keys)
    return MultiFernet([Fernet(urlsafe_b64encode(one)) for one in derived])


def encrypt(text: str) -> str:
    return cipher(settings.SECRET_KEY).encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    from cryptography.fernet import InvalidToken

    try:
        return cipher(*current_keys()).decrypt(token).decode()
    except InvalidToken:
        raise ConfigError(
            "A stored secret was encrypted with another key. Give every node the same WEBCRAWL_SECRET_KEY, "
            "or enter the secret again."
        ) from None
