"""What a type of channel implements. Merging, retries, the guard and masking are the caller's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, unquote, urlsplit

from webcrawl_alerts.letters import Letter
from webcrawl_deliveries.senders.base import SetupError

ANSWER_SECONDS = 10
Settings = dict[str, str]
_MENTION = re.compile(r"(?<![a-z0-9])@(?=\S)|@(?=(?:all|everyone|here|channel|room)\b)|<(?=[@!#/a-z])|](?=\()", re.I)


class ContentRefused(SetupError):
    """This letter will never be taken, but the next may be."""


@dataclass(frozen=True)
class Box:
    """One setting, and its place in the form."""

    name: str
    label: str
    help: str = ""
    example: str = ""
    is_required: bool = False
    is_secret: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    """The first is the default."""


class Transport:
    title: str
    about: str
    boxes: tuple[Box, ...]
    is_guarded = True

    def checked(self, settings: Settings) -> Settings:
        """As they are to be stored. Raises BadInput, which quotes no secret."""
        raise NotImplementedError

    def send(self, settings: Settings, letter: Letter) -> None:
        """Raises SetupError if an admin must act, and anything else if time may help."""
        raise NotImplementedError

    def place(self, settings: Settings) -> str:
        """Where the messages go, without credentials."""
        return urlsplit(settings["url"]).hostname or ""

    def credentials(self, settings: Settings) -> Iterator[str]:
        yield from (settings[box.name] for box in self.boxes if box.is_secret)
        parts = urlsplit(settings.get("url", ""))
        yield from (parts.path.strip("/"), unquote(parts.username or ""), unquote(parts.password or ""))
        pieces = [*parts.path.split("/"), *(value for _, value in parse_qsl(parts.query))]
        yield from (unquote(piece) for piece in pieces if len(piece) > 5)


def without_mentions(letter: Letter) -> Letter:
    """A zero-width space keeps `@all`, `<@user>`, `<a href>` and `[a](link)` from meaning anything to a chat."""

    def defuse(text: str) -> str:
        return _MENTION.sub("\\g<0>\u200b", text)

    return replace(letter, notices=[replace(n, title=defuse(n.title), text=defuse(n.text)) for n in letter.notices])
