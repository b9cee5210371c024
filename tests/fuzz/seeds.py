"""For each parser, texts that it reads, and words that mean something to it."""

from webcrawl.rules.processors.registry import PROCESSORS


def words(text: str) -> list[str]:
    return text.split(" ")


ODD = [*"\0\r\n\t \\'\"\ufeff\u2028\x85\xa0\ud800²٣İ中😀", "9" * 30, "9" * 4400, "-1", "1e999", "%00", "%ff"]

FIELDS = [
    "a::attr(href) | abs_url", "b::text | float(',')", "a | re('(\\d+)', 1) | int", "img | image", "a::own-text | upper",
    "xpath:.//a[contains(., 'L')]/@href", "//a[re:test(., 'l', 'i')]", "a:contains('L'), > b | list | join(', ')",
    "p | json('a[0]') | str", "time | date('dmy')", "b | currency", "page:url | split('/')", "page:td | bool",
    "jsonld:$.offers.price | float", "embedded:$..price", "$.a[*].b | replace('x', '\\n') | prefix('p')",
    "$.a[?(@.b == 'x y')]", "n | int", "g|price", ":scope | markdown", "li:has(a) > a::html | plain_text",
    "a | entities('emails')", "xpath:count(//a) div 0", "column:Name",
]  # fmt: skip
FIELD_WORDS = [
    *(f" | {name}" for name in PROCESSORS if name != "article"),
    *words("| :: ( ) [ ] , ('') xpath: page: jsonld: :scope :not( :nth-child( :lang( $. .. * @ ? =~ {9} (?P<a> [1:2]"),
]

CURL = [
    "curl 'https://example.com/a?b=1' -H 'accept: */*' -b 'a=1; b=2' --compressed",
    'curl https://example.com/ \\\n -X POST -u ann:pw --data-raw $\'{"q":"it\\\'s\\u0021\\x41\\101","n":[1,2.5]}\'',
    'curl ^"https://example.com/^" ^\n -H ^"x-a: ^\\^"b^\\^"^" --data-raw ^"a=1^&b=^%^20^"',
    "curl -G --url example.com -d a=1 --data-urlencode 'c=&é' -A agent -e https://example.com -m 5",
    'curl -sSL -F a=1 -F \'b=@file;type=x\' --json \'{"a":{"b":null}}\' "https://u:p@example.com/{a,b}/[1-3]"',
]
CURL_WORDS = words(
    "-H -d -X -u -b -g -I -F -x -- --json --url --oauth2-bearer --data-binary $' \\u \\U \\x ^ { } @ : ; = & | ` $("
)

PROXIES = [
    "10.0.0.1:8080\nsocks5://ann:p%40w@proxy.example:1080\n# note\n[::1]:3128:ann:pw\nann:pw:proxy.example:80",
    'ip;port;login;password;type\r\n"10.0.0.1";8080;ann;pw;HTTPS\r\n', "10.0.0.1\t80\tann\tpw", "a.example:1@ann:pw[http://x]",
    '{"data": {"list": [{"ip": "10.0.0.1", "port": 80, "user": "a", "pass": "b"}, "10.0.0.2:81"]}}',
]  # fmt: skip
PROXY_WORDS = words(": @ , ; | [ ] { } :// socks5:// sep= host port null %0a %25 65536")

COOKIES = [
    "# Netscape HTTP Cookie File\n#HttpOnly_.shop.example\tTRUE\t/\tTRUE\t1900000000\tsid\tabc\nshop.example FALSE / FALSE 0 a",
    '[{"name": "sid", "value": "abc", "domain": ".shop.example", "hostOnly": false, "path": "/", "expirationDate": 1.9e9}]',
    '{"cookies": [{"name": "a", "value": 1, "expires": -1}], "origins": [{"localStorage": [1]}]}',
    "Cookie: sid=abc; lang=en", "curl 'https://shop.example' -b 'sid=abc'", '{"sid": "abc"}',
]  # fmt: skip
COOKIE_WORDS = words('; = . : [ ] { } null true NaN "domain": "expiry": "name": \\ud800 \\n shop.example :80 TRUE')

PLACEHOLDERS = [
    "https://example.com/{q}?n={n}&t={tags}&c={cursor}", "list/{page}?q={q}", "{n}", '{"query": "{ a { b } }", "n": {n}}',
    "https://{tags}.example.com:{n}/", "Bearer {secret.TOKEN}", "<a>{q}</a>", "a={none}&b={{q}}",
]  # fmt: skip
PLACEHOLDER_WORDS = words("{ } {q} {n} {tags} {none} {page} {offset} {cursor} {since} {secret. ? & = # @ :// [")

URLS = [
    "https://example.com/a\nexample.com/b\n- https://example.com/c,d\n", "url\thttps://example.com/a https://example.com/b",
    'Title\r\nname;URL\r\n"Lamp; red";https://example.com/a\r\n;;\r\n', "1. <www.example.com>\n# note",
]  # fmt: skip
URL_WORDS = words(", ; | https:// www. url .com : { [ @ xn--")

RULES = [
    """name: shop
params: {q: [a, b]}
source:
  url: https://example.com/?q={q}&p={page}
  pagination: {type: page_number, start: 1, end: 3}
  headers: &h {X-A: "1.10"}
extract:
  selector: li
  fields:
    url: a | abs_url
    n: {path: [b, i], type: int, default: 0, required: true}
  follow: {field: url, into: more, extract: {fields: {t: h1}}}
transform: [{type: filter, condition: n > 0}, {type: dedupe, keys: [url]}]
runtime: {rate_limit: 0.5}
""",
    """source:
  urls: |
    https://example.com/a
    https://example.com/b
  links: {allow: ['/a'], depth: 2}
  encoding: gbk
extract: {when: /a, table: table}
locale: de
timezone: Europe/Berlin
""",
    '{"name": "a", "source": {"type": "sitemap", "url": "https://example.com/"}, "extract": {"fields": {"t": "h1"}}}',
]
RULE_WORDS = words(
    "*h &h <<: !!str ! ? : - | > --- %YAML %TAG [ ] { } # null \\U \\x key: fallback: incremental: auth:"
)

CONDITIONS = [
    "price > 0 and 'lamp' in lower(title)", "not none or len(tags) * n % 3 == -1", "spec['a'] is null",
    "startswith(title, ('a', 'b')) != (tags[0] in [1, 2.5])", "abs(n / price) <= 1",
]  # fmt: skip
CONDITION_WORDS = words("( ) [ ] , * ** / % - = ... 1j b'' f'' 0x upper( len( endswith( n tags spec none lambda")
