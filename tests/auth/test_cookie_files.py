import json
import random

import pytest

from webcrawl.engine.auth.cookie_files import decoded, read_cookies
from webcrawl.rules.errors import SettingError

TXT = "#HttpOnly_.example.com\tTRUE\t/\tTRUE\t0\tsid\ta=b\nwww.example.com\tFALSE\t/\tFALSE\t2000\tempty\t\n"
ENTRIES = [
    {"name": "sid", "value": "a=b", "domain": "example.com", "hostOnly": False},
    {"name": "empty", "value": "", "domain": "www.example.com", "expires": -1},
]
FILES = [
    "# Netscape HTTP Cookie File\n\n" + TXT,
    TXT.replace("\t", "    "),
    TXT.replace("\t", ";"),
    TXT.replace("2000", "2.0E+09"),
    TXT.replace("2000", "1,900,000,000"),
    "".join('"' + line.replace("\t", '","') + '"\n' for line in TXT.splitlines()),
    f"```json\n{json.dumps(ENTRIES).replace('sid', ' sid ')}\n```",
    json.dumps(ENTRIES, indent=2),
    json.dumps({"cookies": ENTRIES, "origins": []}),
    '{"sid": "a=b", "empty": ""}',
    "sid=a=b; empty=",
    '"sid=a=b; empty=;"',
    "GET / HTTP/1.1\nHost: www.example.com\ncookie: sid=a=b; empty=\nAccept: */*",
    "curl 'https://www.example.com/' \\\n  -b 'sid=a=b; empty=' \\\n  -H 'a: b'",
]


def read(text):
    return read_cookies(text, {"https://www.example.com"}, now=1000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", FILES)
def test_every_format_gives_the_same_cookies(text, encoding):
    file = read(decoded(text.replace("\n", "\r\n").encode(encoding)))
    assert [(cookie.name, cookie.value) for cookie in file.usable] == [("sid", "a=b"), ("empty", "")]
    assert read(file.text).usable == file.usable


def test_what_is_left_out_is_counted():
    others = [{"name": "a", "domain": "example.com", "hostOnly": True}, {"name": "b", "expirationDate": 999.5}]
    assert read(json.dumps({"cookies": ENTRIES + others, "origins": [{"localStorage": [{"name": "t"}]}]})).notes == [
        "2 of 4 cookies can be used (1 expired, 1 for other sites).",
        "The file's localStorage is not sent. If the sign-in is kept there, use it as a token.",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_file_gives_sendable_cookies_or_a_message(seed):
    chance = random.Random(seed)
    for _ in range(400):
        text = chance.choice(FILES)
        at = chance.randrange(len(text))
        odd = chance.choice(["", "\0", "\n", "1e999", "null", "[", '"', "\\ud800", "\\r", "\t", ";"])
        try:
            usable = read(text[:at] + odd + text[at + chance.randrange(6) :]).usable
        except SettingError:
            continue
        assert not set("".join(cookie.name + cookie.value for cookie in usable)) & set("\0\r\n;")
