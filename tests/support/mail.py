"""A real SMTP server on loopback that keeps what it is sent."""

from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.postgres import free_port


class Mailbox:
    def __init__(self, login=None, **options):
        """`login` is the user and password that it demands. The options are aiosmtpd's."""
        self.mails, self.answer, self.port = [], "250 OK", free_port()
        if login:
            options["auth_required"] = True
            options["authenticator"] = lambda *given: AuthResult(
                success=tuple(part.decode() for part in given[-1]) == login, handled=False
            )
        self.controller = Controller(self, "127.0.0.1", self.port, server_hostname="mail.test", **options)

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()

    @property
    def channel(self):
        """The body for `POST channels/`."""
        server = {"host": "127.0.0.1", "port": self.port, "security": "none"}
        return {"name": "mail", "type": "email", "settings": server | {"from": "crawl@a.test", "to": "team@a.test"}}

    @property
    def subjects(self):
        return [str(mail["Subject"]) for mail in self.mails]

    @property
    def texts(self):
        return [mail.get_content().replace("\r\n", "\n") for mail in self.mails]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.answer.startswith("250"):
            self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.answer
