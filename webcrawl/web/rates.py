"""How often a token may call. Each web process counts by itself, in memory."""

import hashlib
import math
import threading
import time
from typing import Any

from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from webcrawl.errors import Conflict
from webcrawl.web.api_settings import RATE_LIMITS
from webcrawl.web.holds import hold_of

MINUTE = 60


class Allowance:
    """A minute's calls may be made at once, and come back evenly."""

    def __init__(self) -> None:
        self.whole_at: dict[object, float] = {}
        self.swept_at = 0.0
        self.lock = threading.Lock()

    def take(self, caller: object, per_minute: int, *, now: float) -> float:
        """Zero, or else the seconds until there is a call to take."""
        with self.lock:
            if now > self.swept_at + MINUTE:
                self.whole_at, self.swept_at = {key: at for key, at in self.whole_at.items() if at > now}, now
            whole_at = max(self.whole_at.get(caller, now), now) + MINUTE / per_minute
            if (seconds := whole_at - now - MINUTE) > 1e-6:
                return seconds
            self.whole_at[caller] = whole_at
            return 0.0


class TooOften(Conflict):
    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class TokenThrottle(BaseThrottle):
    allowance = Allowance()

    def allow_request(self, request: Request, view: Any) -> bool:
        if (hold := hold_of(request)) and hold.is_renewal:
            return True
        token = request.headers.get("Authorization", "").partition(" ")[2].strip()
        caller = hashlib.sha256(token.encode(errors="replace")).digest() if token else request.user.pk
        limits = {"WEBCRAWL_API_RATE_LIMIT": "calls"}
        declared = getattr(getattr(view, str(request.method).lower(), None), "call", None)
        if declared and declared.fetches:
            limits["WEBCRAWL_API_FETCH_RATE_LIMIT"] = "calls that fetch from other servers"
        for name, what in limits.items():
            most = RATE_LIMITS[name]
            if seconds := math.ceil(most and self.allowance.take((name, caller), most, now=time.monotonic())):
                message = f"A token may make {most:,} {what} a minute. Try again in {seconds} s, or raise {name}."
                raise TooOften(message, seconds)
        return True
