import random
import string
from urllib.parse import quote

import pytest

from webcrawl.engine.proxies import Proxy
from webcrawl.web.query import BadInput
from webcrawl_network.lists import decode_list, read_list

ADA = Proxy("http", "203.0.113.7", 8080, "ada", "s3cr3t")


@pytest.mark.parametrize(
    "text",
    [
        "203.0.113.7:8080:ada:s3cr3t",
        "ada:s3cr3t@203.0.113.7:8080",
        "HTTP://ada:s3cr3t@203.0.113.7:8080/",
        "http://203.0.113.7:8080:ada:s3cr3t",
        "ada:s3cr3t:203.0.113.7:8080",
        "203.0.113.7:8080@ada:s3cr3t",
        "\ufeff# Mine\r\n\r\n  ada:s3cr3t@203.0.113.7:8080;\r\n",
        "203.0.113.7:8080:ada:s3cr3t[https://vendor.example/rotate?key=1]",
        "203.0.113.7,8080,ada,s3cr3t",
        '"203.0.113.7";"8080";"ada";"s3cr3t"\n;;;',
        "203.0.113.7\t8080\tada\ts3cr3t",
        "Country,Login,Password,IP Address,Port,Type\nDE,ada,s3cr3t,203.0.113.7,8080,HTTPS",
        "sep=;\nproxy;user;pass\n203.0.113.7:8080;ada;s3cr3t",
        'Proxy\n"203.0.113.7:8080:ada:s3cr3t"',
        '["203.0.113.7:8080:ada:s3cr3t"]',
        '{"results": [{"username": "ada", "password": "s3cr3t", "proxy_address": "203.0.113.7", "port": 8080}]}',
    ],
)
def test_vendors_spellings_give_the_same_proxy(text):
    found = read_list(text)
    assert (found.proxies, found.problems, found.notes) == ([ADA], [], [])


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("Gate.Example.com:80", ("http", "gate.example.com", 80)),
        ("key:@gate.example.com:80", ("http", "gate.example.com", 80, "key", "")),
        ("socks5h://u:p@[2001:db8::1]:1080", ("socks5h", "2001:db8::1", 1080, "u", "p")),
        ("https://u:p%40ss%3A@proxy:443", ("https", "proxy", 443, "u", "p@ss:")),
        ("u:p@ss:w#%@a.example:80", ("http", "a.example", 80, "u", "p@ss:w#%")),
        ("a.example:80:me@b.example:p%40:#", ("http", "a.example", 80, "me@b.example", "p%40:#")),
    ],
)
def test_odd_hosts_and_passwords_are_kept(line, parts):
    assert read_list(line).proxies == [Proxy(*parts)]


@pytest.mark.parametrize("line", ["a.example:80:ada:1234", "ada:1234:a.example:80", "ada:1234@a.example:80"])
def test_a_line_that_reads_both_ways_says_which_was_chosen(line):
    found = read_list(line)
    assert found.proxies == [Proxy("http", "a.example", 80, "ada", "1234")]
    assert "at a.example:80" in found.notes[0].message and "1234" not in found.notes[0].message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("My proxies", "not a proxy"),
        ("2001:db8::1:80", "brackets"),
        ("a.example:99999:ada:1234", "port"),
        ("203.0.113.777:80:ada:s3cr3t", "host"),
        ("socks4://ada:s3cr3t@a.example:80", "not supported"),
        ("socks5://s3cr3t:@a.example:80", "SOCKS5 needs"),
        ("a.example:80:ada:s3cr3t\0", "cannot be read"),
        ("a.example:80:ada:••••••", "masked"),
        ("s3cr3t" * 1000, "longer"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_named_but_not_repeated(line, cause):
    found = read_list(f"a.example:1\n\n{line}\na.example:2")
    [problem] = found.problems
    assert (len(found.proxies), problem.line) == (2, 3) and cause in problem.message and "s3cr3t" not in repr(found)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_may_be_saved_as_windows_does(encoding):
    assert read_list(decode_list("203.0.113.7:8080:ada:s3cr3t\r\n".encode(encoding))).proxies == [ADA]


@pytest.mark.parametrize(
    "above", ["Proxies of May\nExported 2024-05-01 10:30\n\n", "Server details,,Account,\n", "```csv\n"]
)
def test_a_table_may_have_titles_and_ports_with_a_point(above):
    found = read_list(f"{above}host,port,user,password\n203.0.113.7,8080.0,ada,s3cr3t")
    assert (found.proxies, found.problems) == ([ADA], [])


def test_a_list_past_the_limit_is_refused():
    with pytest.raises(BadInput, match="10,000"):
        read_list("x\n" * 10_001)


def test_any_password_survives_both_common_forms_and_any_text_is_answered():
    chance = random.Random(4)
    for _ in range(1000):
        password = "".join(chance.choices(string.punctuation + "ab12é", k=chance.randrange(12))) + "z"
        lines = f"203.0.113.7:80:ada:{password}\nada:{quote(password, safe='')}@203.0.113.7:80"
        assert read_list(lines).proxies == [Proxy("http", "203.0.113.7", 80, "ada", password)] * 2
        parts = [*":@,;\t\n\r\0[]{}\"' ²", "80", "a.b", "host", "port", "socks5://", "::1", "\ud800"]
        found = read_list("".join(chance.choices(parts, k=chance.randrange(14))))
        assert all(0 < proxy.port < 65536 and proxy.host.isascii() for proxy in found.proxies)
