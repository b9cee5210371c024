"""The API's part of Django's settings."""

import os

from webcrawl.config import ConfigError


def _per_minute(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not (text.isdecimal() and len(text) < 10):
        raise ConfigError(f"{name} is how many calls a token may make in a minute, or 0 for no limit.")
    return int(text)


_USUAL_LIMITS = {"WEBCRAWL_API_RATE_LIMIT": 60_000, "WEBCRAWL_API_FETCH_RATE_LIMIT": 600}
RATE_LIMITS = {name: _per_minute(name, default) for name, default in _USUAL_LIMITS.items()}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["webcrawl_accounts.access.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["webcrawl_accounts.access.RolePermission"],
    "DEFAULT_THROTTLE_CLASSES": ["webcrawl.web.rates.TokenThrottle"],
    "DEFAULT_PARSER_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["webcrawl.web.api.DataclassRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "webcrawl.web.api.AlwaysJson",
    "EXCEPTION_HANDLER": "webcrawl.web.api.handle_exception",
}
