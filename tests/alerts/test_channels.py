import json
import random
import ssl

import pytest
import trustme
from django.test import override_settings

from tests.support.mail import Mailbox
from tests.support.postgres import free_port
from tests.support.site import Reply, redirect
from webcrawl_alerts.letters import Letter, Notice
from webcrawl_alerts.models import Channel, Message
from webcrawl_alerts.transports.robots import signature

TOKEN = "s3cr3tT0ken"
FINE = {"errcode": 0, "errmsg": "ok"}


@pytest.fixture
def tried(api):
    return lambda channel: api("POST", f"channels/{channel['id']}/test/")


def test_mail_signs_in_over_tls_and_the_masked_password_stays(api, channel, tried, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with Mailbox(("me@a.test", TOKEN), tls_context=tls) as mailbox, override_settings(ALLOW_NETWORKS=[]):
        to = '"Ops, Night" <ops@a.test>; b@a.test，'
        made = channel("email", host=f"127.0.0.1:{mailbox.port}", to=to, username="me@a.test", password="wrong")
        assert "certificate is not trusted" in tried(made)["message"]
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert "refused the user name or password: 535" in tried(made)["message"]
        shown = api("PATCH", path := f"channels/{made['id']}/", {"settings": {"password": TOKEN}})
        assert api("PUT", path, shown) == shown
        assert tried(made)["ok"]
    assert (mailbox.mails[0]["To"], mailbox.mails[0]["From"]) == ("ops@a.test, b@a.test", "webcrawl <me@a.test>")
    assert TOKEN not in json.dumps(shown) + Channel.objects.get().encrypted_settings
    assert "password again" in api("PATCH", path, {"settings": {"host": "localhost"}}, expect=400)["detail"]
    assert api("GET", path, role="viewer")["settings"] is None
    api("POST", f"{path}test/", role="editor", expect=403)


def test_the_test_names_a_recipient_that_is_refused(channel, tried, mailbox):
    made = channel("email", **mailbox.channel["settings"] | {"to": ["team@a.test", "nobody@a.test"]})
    assert tried(made)["message"] == "The mail server refused the recipient nobody@a.test: 550 No such user"


def test_a_refused_mail_does_not_hold_up_the_next(api, mailbox, wrong, send):
    api("POST", "channels/", mailbox.channel)
    mailbox.answer = "554 Looks like spam"
    wrong("a")
    send()
    assert Channel.objects.get(is_dead=True).error == "The mail server refused the message: 554 Looks like spam"
    mailbox.answer = "250 OK"
    wrong("a", "b")
    send()
    assert (mailbox.subjects, Channel.objects.get().is_dead) == (["[webcrawl] Warning: b"], False)


def test_crawled_text_stays_text_in_every_channel(api, channel, mailbox, site, wrong, send):
    api("POST", "channels/", mailbox.channel)
    site.fallback = lambda _: FINE
    for kind, query in (("slack", ""), ("dingtalk", "?access_token=t"), ("wecom", "?key=t")):
        channel(kind, url=site.url(f"/{kind}{query}"))
    channel("apprise", url=site.url("/html?format=html").replace("http", "json", 1))
    odd = "[a](b) <!channel> <@U1> @all <a href='x'>x</a> =?utf-8?q?=0D=0ABcc:_e@a.test?=\r\nBcc: e@a.test\0"
    with override_settings(PUBLIC_URL="https://crawl.test"):
        wrong(odd, text=odd)
        send()
    [mail] = mailbox.mails
    assert (mail["Bcc"], mail.get_content_type(), "\n" in mail["Subject"]) == (None, "text/plain", False)
    assert "Mend it: https://crawl.test/runs/1/" in mailbox.texts[0]
    assert (len(site.asked), site.asked[0].json["mrkdwn"]) == (4, False)
    for asked in site.asked:
        text = json.dumps(asked.json, ensure_ascii=False)
        assert not [mark for mark in ("[a](b)", "<!channel", "<@U1", "@all", "<a href='x'") if mark in text]


@pytest.mark.parametrize("kind", ["slack", "webhook", "dingtalk", "wecom", "apprise"])
def test_a_failure_names_its_cause_and_no_credential(kind, api, channel, tried, site, caplog):
    def make(origin, name):
        url = f"{origin}/hook/{TOKEN}?key={TOKEN}&access_token={TOKEN}"
        return channel(kind, name, url=url.replace("http", "json", 1) if kind == "apprise" else url)

    site.fallback = lambda asked: Reply(f"nothing at {asked.target}", 404)
    echoing, closed = make(site.origin, "echoing"), make(f"http://127.0.0.1:{free_port()}", "closed")
    assert ("404" in tried(echoing)["message"], "refused" in tried(closed)["message"]) == (True, True)
    assert TOKEN not in json.dumps(api("GET", "channels/")) + caplog.text
    with override_settings(ALLOW_NETWORKS=[]):
        assert "WEBCRAWL_ALLOW_NETWORKS=127.0.0.1" in tried(echoing)["message"]
    assert len(site.asked) == 1


def test_a_webhook_follows_no_redirect(channel, tried, site):
    assert not tried(channel("webhook", url=site.serve("/old", redirect(site.serve("/new", "ok"), 307))))["ok"]
    assert site.targets == ["/old"]


def test_dingtalk_is_signed_afresh_and_its_errors_are_read(channel, tried, site, wrong, send):
    assert signature("SECexample", 1700000000000).endswith("sign=uroalHrWHORz59talE1o26b8HuX2kOp8WlAN91F9Pj0%3D")
    answers = [{"errcode": 310000, "errmsg": "sign not match"}, "<html>", FINE, {"errcode": 410100}, FINE]
    url = site.serve("/robot/send", *answers) + f"?access_token={TOKEN}&timestamp=1&sign=old"
    made = channel("dingtalk", url=f" {url}\n", secret="SECexample", keyword="告警")
    assert tried(made)["message"].startswith("DingTalk answered 310000: sign not match. Compare the keyword")
    assert [tried(made)["ok"], tried(made)["ok"]] == [False, True]
    wrong("a")
    send()
    assert (Channel.objects.get().due_at - Message.objects.get().created_at).total_seconds() > 590
    send()
    first, again = site.asked[-2:]
    assert (again.json, again.json["text"]["content"][:13]) == (first.json, "告警 Warning: a")
    assert again.target == f"/robot/send?access_token={TOKEN}&{signature('SECexample', int(again.query['timestamp']))}"


def test_wecom_gets_2048_bytes_with_the_link(channel, site, wrong, send):
    channel("wecom", url=site.serve("/send", FINE) + "?key=k")
    wrong("价格", text="价" * 5000)
    send()
    text = site.asked[0].json["text"]["content"]
    assert (2000 < len(text.encode()) <= 2048, text[-26:]) == (True, " http://admin.test/runs/1/")


def test_a_letter_always_fits_and_ends_in_a_link():
    chance = random.Random(3)

    def words(most):
        return "".join(chance.choices("a 价😀\n", k=chance.randrange(most)))

    for _ in range(150):
        count, limit = chance.choice([1, 2, 5, 60]), chance.choice([160, 2048, 3500])
        notices = [Notice("opened", "info", words(200), words(900), "See", "http://a.test/") for _ in range(count)]
        text = Letter("", notices, "http://a.test/").text(limit)
        assert (len(text.encode()) <= limit, text.endswith(": http://a.test/")) == (True, True)


@pytest.mark.parametrize(
    ("kind", "settings", "said"),
    [
        ("email", {"host": "a.test", "to": "a@a.test\r\nBcc: b@a.test"}, "not an e-mail address"),
        ("email", {"host": "smtp://a.test", "to": "a@a.test"}, "host name alone"),
        ("email", {"host": "a.test", "to": "a@a.test", "port": 10**30}, "1 to 65535"),
        ("email", {"hots": "a.test"}, "host"),
        ("slack", {"url": "http://[\0"}, "whole address"),
        ("webhook", {"url": "file:///tmp/a"}, "whole address"),
        ("webhook", {"url": "********"}, "Fill in"),
        ("dingtalk", {"url": "https://a.test/robot"}, "no access_token"),
        ("apprise", {"url": "nonsense"}, "cannot read"),
        ("apprise", {"url": "cups://a.test/printers/one"}, "Only web services"),
        ("apprise", {"url": "mailto://a:b@a.test"}, "type E-mail"),
        ("apprise", {"url": "tgram://123456789:abcdefg_hijklmnop/1?template=/tmp/a"}, "read a file"),
        *(("apprise", {"url": f"{name}://"}, "") for name in ("dbus", "gnome", "macosx", "windows", "syslog", "file")),
    ],
)
def test_bad_settings_are_refused_with_the_remedy(api, kind, settings, said):
    answer = api("POST", "channels/", {"type": kind, "settings": settings}, expect=400)
    assert said in answer["detail"]
