from dataclasses import asdict

from webcrawl_alerts.letters import Letter
from webcrawl_alerts.transports.base import Box, Settings, Transport
from webcrawl_alerts.transports.posting import post, web_address

MAX_TEXT_BYTES = 20_000
_EXAMPLE = "https://example.com/hooks/alerts"


class Webhook(Transport):
    title = "Webhook"
    about = "JSON to an address of yours"
    boxes = (Box("url", "Address", "It may hold a token, or a user name and password.", _EXAMPLE, True, True),)

    def checked(self, settings: Settings) -> Settings:
        return {"url": web_address(settings["url"], _EXAMPLE)}

    def send(self, settings: Settings, letter: Letter) -> None:
        whole = {"id": letter.id, "title": letter.title, "message": letter.text(MAX_TEXT_BYTES)}
        post(settings["url"], whole | {"alerts": list(map(asdict, letter.notices))}, {"webhook-id": letter.id})
