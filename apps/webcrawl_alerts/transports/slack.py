from html import escape

from webcrawl_alerts.letters import Letter
from webcrawl_alerts.transports.base import Box, Settings, Transport, without_mentions
from webcrawl_alerts.transports.posting import post, web_address

MAX_BYTES = 3500
"""Slack splits a text of more than 4,000 characters."""
_EXAMPLE = "https://hooks.slack.com/services/…"


class Slack(Transport):
    title = "Slack"
    about = "An incoming webhook"
    boxes = (Box("url", "Webhook URL", "From your Slack app's page Incoming Webhooks.", _EXAMPLE, True, True),)

    def checked(self, settings: Settings) -> Settings:
        return {"url": web_address(settings["url"], _EXAMPLE)}

    def send(self, settings: Settings, letter: Letter) -> None:
        text = escape(without_mentions(letter).text(MAX_BYTES), quote=False)
        post(settings["url"], {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False})
