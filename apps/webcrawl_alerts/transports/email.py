"""Straight through smtplib, since apprise does not pass on what the mail server answered."""

import re
import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate

from webcrawl.rules.errors import excerpt
from webcrawl.web.query import BadInput
from webcrawl_alerts.letters import Letter
from webcrawl_alerts.transports.base import ANSWER_SECONDS, Box, ContentRefused, Settings, Transport
from webcrawl_deliveries.senders.base import DeliveryError, SetupError

MAX_BYTES = 100_000
_PORTS = {"starttls": "587", "tls": "465", "none": "25"}
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[A-Za-z0-9.-]+", re.ASCII)
_NAMED = re.compile(r'(?:"[^"]*"|[^<>,;@"])*<([^<>]*)>')
_SERVER = re.compile(r"([\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(\d+))?")


class Email(Transport):
    title = "E-mail"
    about = "Through your mail server"
    is_guarded = False
    boxes = (
        Box("to", "Send to", "One or more addresses, with commas between them.", "team@example.com", is_required=True),
        Box("host", "SMTP server", "It may be on your own network.", "smtp.example.com", is_required=True),
        Box("security", "Encryption", choices={"starttls": "STARTTLS", "tls": "TLS (SSL)", "none": "None"}),
        Box("port", "Port", "By default 587 for STARTTLS, 465 for TLS, and 25 without encryption."),
        Box("username", "User name", "Leave it empty if the server needs no sign-in."),
        Box("password", "Password", "Many providers want an app password here.", is_secret=True),
        Box("from", "Send from", "By default the user name, or else the first recipient."),
    )

    def checked(self, settings: Settings) -> Settings:
        if not (server := _SERVER.fullmatch(settings["host"])):
            raise BadInput("host", "The SMTP server is a host name alone, such as smtp.example.com.")
        port = settings["port"] or server[2] or ""
        if port and not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536):
            raise BadInput("port", "The port is a number from 1 to 65535, usually 587.")
        if settings["password"] and not settings["username"]:
            raise BadInput("username", "A password needs a user name. It is often the e-mail address.")
        if not (settings["username"] + settings["password"]).isascii():
            raise BadInput("password", "The user name and password can have only ASCII characters.")
        sender = _addresses("from", settings["from"])[0] if settings["from"] else ""
        to = ", ".join(_addresses("to", settings["to"]))
        return settings | {"host": server[1], "port": port, "to": to, "from": sender}

    def place(self, settings: Settings) -> str:
        return settings["to"]

    def send(self, settings: Settings, letter: Letter) -> None:
        try:
            with closing(_connect(settings)) as server:
                if settings["security"] == "starttls":
                    server.starttls(context=ssl.create_default_context())
                if settings["username"]:
                    server.login(settings["username"], settings["password"])
                refused = server.send_message(_mail(settings, letter))
                if refused and letter.notices[0].event == "test":  # An alert that reached some is not sent again.
                    raise smtplib.SMTPRecipientsRefused(refused)
                with suppress(OSError):
                    server.quit()
        except smtplib.SMTPNotSupportedError as error:
            raise SetupError(f"{error} Check the port and the encryption.") from None
        except smtplib.SMTPRecipientsRefused as error:
            address, (code, answer) = next(iter(error.recipients.items()))
            raise _refusal(f"refused the recipient {address}", code, answer) from None
        except smtplib.SMTPAuthenticationError as error:
            raise _refusal("refused the user name or password", error.smtp_code, error.smtp_error) from None
        except smtplib.SMTPDataError as error:
            raise _refusal("refused the message", error.smtp_code, error.smtp_error, ContentRefused) from None
        except smtplib.SMTPResponseException as error:
            raise _refusal("answered", error.smtp_code, error.smtp_error) from None
        except smtplib.SMTPServerDisconnected as error:
            raise DeliveryError(f"{error}. Check the port and the encryption.") from None


def _addresses(box: str, text: str) -> list[str]:
    """As typed, or as a mail program copies them."""
    found = [one for one in re.split(r"[\s,;，；]+", _NAMED.sub(r" \1 ", text)) if one]
    for address in found or [text]:
        if not _ADDRESS.fullmatch(address):
            raise BadInput(box, f"{excerpt(address)} is not an e-mail address.")
    return list(dict.fromkeys(found))


def _connect(settings: Settings) -> smtplib.SMTP:
    host, port = settings["host"].strip("[]"), int(settings["port"] or _PORTS[settings["security"]])
    if settings["security"] == "tls":
        return smtplib.SMTP_SSL(host, port, timeout=ANSWER_SECONDS, context=ssl.create_default_context())
    return smtplib.SMTP(host, port, timeout=ANSWER_SECONDS)


def _mail(settings: Settings, letter: Letter) -> EmailMessage:
    own = settings["username"] if _ADDRESS.fullmatch(settings["username"]) else settings["to"].partition(",")[0]
    sender, mail = settings["from"] or own, EmailMessage()
    mail["From"], mail["To"], mail["Date"] = f"webcrawl <{sender}>", settings["to"], formatdate()
    # The email package would decode an encoded word in the title, line breaks and all.
    mail["Subject"] = "[webcrawl] " + letter.title.replace("=?", "= ?")
    mail["Message-ID"] = f"<{letter.id}@{sender.partition('@')[2]}>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(letter.text(MAX_BYTES), cte="quoted-printable")
    return mail


def _refusal(what: str, code: int, answer: bytes | str, final: type[SetupError] = SetupError) -> DeliveryError:
    text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
    return (final if code >= 500 else DeliveryError)(f"The mail server {what}: {code} {text}")
