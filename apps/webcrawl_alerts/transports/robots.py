"""The group robots of DingTalk and WeCom. Both answer a failure with HTTP 200, which apprise takes for success."""

import hmac
import json
import re
import time
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from webcrawl.web.query import BadInput
from webcrawl_alerts.letters import Letter
from webcrawl_alerts.transports.base import Box, ContentRefused, Settings, Transport, without_mentions
from webcrawl_alerts.transports.posting import post, web_address
from webcrawl_deliveries.senders.base import DeliveryError, SetupError

MAX_KEYWORD = 50


class _Robot(Transport):
    address: str
    """Up to its token."""
    waits: dict[int, int]
    """The seconds after which an error passes, by its code."""
    about_content: tuple[int, ...]
    advice: dict[int, str]

    def checked(self, settings: Settings) -> Settings:
        """Keeps the token alone of the query: a pasted signature would have expired."""
        name, url = urlsplit(self.address).query.rstrip("="), settings["url"]
        parts = urlsplit(web_address(self.address + url if re.fullmatch(r"[\w-]+", url) else url, f"{self.address}…"))
        if not (token := parse_qs(parts.query).get(name)):
            raise BadInput("url", f"The address has no {name}. It looks like {self.address}…")
        return settings | {"url": parts._replace(query=urlencode({name: token[0]})).geturl()}

    def _post(self, url: str, text: str, **more: Any) -> None:
        reply = post(url, {"msgtype": "text", "text": {"content": text}, **more})
        try:
            answer = json.loads(reply.body)
            code = int(answer["errcode"])
        except (ValueError, TypeError, KeyError):
            raise DeliveryError(f"The answer was not that of a {self.title} robot. Check the address.") from None
        said = f"{self.title} answered {code}: {answer.get('errmsg')}. {self.advice.get(code, '')}".strip()
        if code in self.waits:
            raise DeliveryError(said, wait_seconds=self.waits[code])
        if code:
            raise (ContentRefused if code in self.about_content else SetupError)(said)


class DingTalk(_Robot):
    title = "DingTalk"
    about = "A group robot (钉钉)"
    address = "https://oapi.dingtalk.com/robot/send?access_token="
    max_bytes = 9000
    """Of a body of 20,000, in which JSON may double a character."""
    waits = {-1: 0, 410100: 600}
    about_content = (460101, 430101, 430102, 430103, 430104)
    advice = {310000: "Compare the keyword, the secret and the allowed IP addresses with the robot's settings."}
    boxes = (
        Box("url", "Webhook URL", "From the robot's settings.", f"{address}…", is_required=True, is_secret=True),
        Box("secret", "Signing secret", "If the robot demands a signature (加签).", "SEC…", is_secret=True),
        Box("keyword", "Keyword", "If the robot demands one (自定义关键词). Each message starts with it."),
    )

    def checked(self, settings: Settings) -> Settings:
        if len(settings["keyword"]) > MAX_KEYWORD:
            raise BadInput("keyword", f"Enter one of the robot's keywords, of up to {MAX_KEYWORD} characters.")
        return super().checked(settings)

    def send(self, settings: Settings, letter: Letter) -> None:
        url = settings["url"]
        if settings["secret"]:
            url += "&" + signature(settings["secret"], round(time.time() * 1000))
        text = f"{settings['keyword']} {without_mentions(letter).text(self.max_bytes)}".lstrip()
        self._post(url, text, msgUuid=letter.id)


class WeCom(_Robot):
    title = "WeCom"
    about = "A group robot (企业微信)"
    address = "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key="
    max_bytes = 2048
    waits = {-1: 0, 45009: 60}
    about_content = (40058,)
    advice = {93000: "Copy the robot's address again."}
    boxes = (Box("url", "Webhook URL", "Or its key alone.", f"{address}…", is_required=True, is_secret=True),)

    def send(self, settings: Settings, letter: Letter) -> None:
        self._post(settings["url"], without_mentions(letter).text(self.max_bytes))


def signature(secret: str, milliseconds: int) -> str:
    signed = hmac.digest(secret.encode(), f"{milliseconds}\n{secret}".encode(), "sha256")
    return urlencode({"timestamp": milliseconds, "sign": b64encode(signed)})
