import pytest

from tests.support.site import Reply
from webcrawl.rules.importers import NotImportable, import_rules
from webcrawl.rules.loading import load_rules
from webcrawl.rules.yaml_text import dump_yaml

URL = "https://example.com/"


def source(text):
    return import_rules(text).rules["source"]


def notes(text):
    return "\n".join(import_rules(text).left_out)


def test_the_site_gets_the_request_that_chrome_made(site, records):
    url = site.serve("/api", lambda asked: Reply("", 304) if asked.headers["If-None-Match"] else {"ok": True})
    imported = import_rules(rf"""curl '{url}?f\[a\]=1' \
      -H 'authority: shop.example' -H 'content-type: application/json' -H 'If-None-Match: "x"' -H 'X-Empty;' \
      -b 'a=1; b=2' -u ann:pw --data-raw $'{{"q":"it\'s\u0021 中文","n":[1,2.5,null],"zip":"007"}}' --compressed""")
    assert records(imported) == [{"url": f"{url}?f[a]=1"}]
    [asked] = site.pages
    assert (asked.method, asked.query) == ("POST", {"f[a]": "1"})
    assert asked.json == {"q": "it's! 中文", "n": [1, 2.5, None], "zip": "007"}
    sent = [asked.headers[name] for name in ("Cookie", "Authorization", "X-Empty", "authority")]
    assert sent == ["a=1; b=2", "Basic YW5uOnB3", "", None]


def test_text_that_looks_like_a_placeholder_is_sent_as_it_is(site, records):
    text = "{page} {{offset}} {cursor} {since} {secret.A} {open_brace} {id}"
    url = site.serve("/", "<p>")
    records(import_rules(f"""curl -g '{url}?q={{page}}' -H 'X-A: {text}' --json '{{"q":"{text}"}}'"""))
    [asked] = site.pages
    assert (asked.query, asked.json, asked.headers["X-A"]) == ({"q": "{page}"}, {"q": text}, text)


def test_repeated_data_is_one_form(site, records):
    records(import_rules(f"curl {site.serve('/', '<p>')} -d a=1 -d 'a=2&b=x+y' --data-urlencode 'c=&é' --data-raw @d="))
    [asked] = site.pages
    assert asked.body == b"a=1&a=2&b=x+y&c=%26%C3%A9&%40d="
    assert asked.headers["Content-Type"] == "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    "text",
    [
        r"""curl --url 'https://example.com/?q=a%20b' --data-raw '{"a":1}' -H 'Content-Type: application/json'""",
        r"""$ curl "https://example.com/?q=a%20b" -d "{\"a\":1}" \ -H "Content-Type: application/json" | jq .""",
        r'curl ^"https://example.com/?q=a^%^20b^" --data-raw ^"^{^\^"a^\^":1^}^" -H ^"Content-Type: application/json^"',
        r'curl ^"https://example.com/?q=a^%^20b^" --data-raw ^"^{^"^"a^"^":1^}^" -H ^"Content-Type: application/json^"',
        r'curl "https://example.com/?q=a^%^20b" --data-raw "^{^\^"a^\^":1^}" -H "Content-Type: application/json"',
        r'curl.exe "https://example.com/?q=a"%"20b" --data-raw "{""a"":1}" -H "Content-Type: application/json"',
    ],
)
def test_every_spelling_gives_the_same_request(text):
    assert source(text) == {"url": f"{URL}?q=a%20b", "method": "POST", "json": {"a": 1}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"curl -sSLXPUT {URL}", {"url": URL, "method": "PUT"}),
        (f"curl -G {URL}?a=1 -d b=2", {"url": f"{URL}?a=1&b=2"}),
        (f"curl -X GET {URL} -d b=2", {"url": URL, "method": "GET", "form": {"b": "2"}}),
        ("curl example.com:8080/a", {"url": "http://example.com:8080/a"}),
        ("curl https://ann:p%77@example.com/", {"url": URL, "headers": {"Authorization": "Basic YW5uOnB3"}}),
        (f"curl {URL} -H 'cookie: a=1' -b b=2 -A me -H 'Accept:'", {"url": URL, "headers": {"cookie": "a=1; b=2", "User-Agent": "me"}}),
        (f"curl {URL} -H 'Accept-Encoding: br, zstd' -H 'Host: a' -H 'Connection: close'", {"url": URL}),
        (f"curl {URL} -H 'Content-Type: text/plain' -d '[1]'", {"url": URL, "method": "POST", "headers": {"Content-Type": "text/plain"}, "json": [1]}),
        (f"curl {URL} -H 'Content-Type: text/xml' -d '<a/>'", {"url": URL, "method": "POST", "headers": {"Content-Type": "text/xml"}, "body": "<a/>"}),
    ],
)  # fmt: skip
def test_options_mean_what_they_mean_to_curl(text, expected):
    assert source(text) == expected


@pytest.mark.parametrize(
    ("rest", "note"),
    [
        ("--insecure", "certificates are checked"),
        ("-I", "'HEAD' became GET"),
        ("-x http://proxy.example:1", "--proxy was left out"),
        ("-K settings.txt", "--config was left out"),
        ("-F a=@photo.png", "multipart"),
        ("-d 'q=%D6%D0'", "kept as text"),
        ("--json '{a'", "not valid JSON"),
        ("""--json '{"a": NaN}'""", "cannot keep exactly"),
        ("-d 'a=1^&b=2'", "Firefox"),
        ('-H "Authorization: Bearer $TOKEN"', "Shell variables"),
        ("-H ':path: /'", "':path' is not valid"),
        ('-d ^"q=^ ^ ^"', "Copy as cURL (bash)"),
        (f";\ncurl {URL}2 ;\ncurl {URL}3", "first of 3 commands"),
        (f'-H ^"A: b^" &\ncurl ^"{URL}2^"', "first of 2 commands"),
    ],
)
def test_what_is_not_carried_over_is_listed(rest, note):
    assert note in notes(f"curl {URL} {rest}")
    assert source(f"curl {URL} {rest}")["url"] == URL


def test_a_plain_command_has_nothing_to_list():
    assert notes(f"curl '{URL}' -H 'Accept: */*' --compressed") == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((f"curl {URL} {rest}", "names a file") for rest in ("-b jar.txt", "-d @a", "-H @a", "--data-urlencode a@b")),
        ("curl", "no URL"),
        pytest.param(f"curl {URL}" + " -s" * 2000, "more than 2,000 words", id="long"),
        ("curl ftp://example.com/", "not a web address"),
        (f"curl {URL} -H", "needs a value"),
        (f"curl {URL} \\\n -H 'A: b", "line 2 is never closed"),
        (f'curl ^"{URL}', "never closed"),
    ],
)
def test_a_command_that_cannot_be_used_is_refused(text, message):
    with pytest.raises(NotImportable, match=message):
        import_rules(text)


@pytest.mark.parametrize(
    ("kind", "written", "sent"),
    [
        ("multipart/form-data; boundary=x", r"$'--x\r\n\r\n 1\r\n--x--\r\n'", "--x\r\n\r\n 1\r\n--x--\r\n"),
        ("text/xml", r"$'<a>\n  {page} é\n</a>\n'", "<a>\n  {page} é\n</a>\n"),
        ("application/x-www-form-urlencoded", "q=%D6%D0", "q=%D6%D0"),
        ("application/x-www-form-urlencoded", "010", "010"),
    ],
)
def test_any_other_body_is_sent_as_curl_would_send_it(kind, written, sent):
    rules = import_rules(f"curl {URL} -H 'content-type: {kind}' --data-raw {written}").rules
    request = load_rules(dump_yaml(rules)).spider().first_request()
    assert (request.method, request.headers["Content-Type"], request.body) == ("POST", kind, sent)
