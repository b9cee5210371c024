"""The demo shop's pages. All links are relative, so the shop works at any address."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from html import escape
from itertools import product
from random import Random

from webcrawl.demo import HOST

URL = f"http://{HOST}/"
PAGE_SIZE = 12

_FINISHES = {
    "Copper": "#b8693d",
    "Slate": "#5b6b7c",
    "Moss": "#5f7f52",
    "Ochre": "#c79226",
    "Indigo": "#45509c",
    "Clay": "#b5776b",
}
_THINGS = {
    "Kettle": ("kitchen", "M28 72h44l-5-32H33zM38 40c0-16 24-16 24 0M70 52l12-9"),
    "Mug": ("kitchen", "M30 32h32v38H30zM62 40c16 0 16 20 0 20"),
    "Lamp": ("lighting", "M38 24h24l8 24H30zM50 48v26M38 74h24"),
    "Vase": ("decor", "M43 24h14v14c16 14 12 36-7 36s-23-22-7-36z"),
    "Stool": ("furniture", "M30 36h40M36 36l-6 38M64 36l6 38M33 58h34"),
    "Clock": ("decor", "M50 26a24 24 0 1 0 .1 0M50 36v14l10 6"),
    "Bowl": ("kitchen", "M24 44h52c0 36-52 36-52 0zM40 74h20"),
    "Planter": ("garden", "M34 52h32l-4 24H38zM50 52V32M50 42c-12 0-14-8-14-14M50 38c10 0 13-6 13-12"),
}
_STYLE = """
body{font:16px/1.5 system-ui,sans-serif;margin:0;color:#2b2620;background:#faf7f2}a{color:inherit}
header,main{max-width:60rem;margin:auto;padding:1rem 1.5rem}
header a{font-size:1.4rem;font-weight:700;text-decoration:none}
.grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(12rem,1fr));gap:1.5rem}img{width:100%;border-radius:.6rem}
h2{font-size:1rem;margin:.3rem 0 0}.price{margin:0;font-weight:600}nav{display:flex;gap:1rem;margin:2rem 0}
.detail{display:grid;grid-template-columns:1fr 1fr;gap:2rem}.tags{display:flex;gap:.5rem;padding:0;list-style:none}
.tags li{background:#ece5d8;border-radius:1rem;padding:0 .7rem}
"""


@dataclass(frozen=True)
class Product:
    number: int
    finish: str
    thing: str
    cents: int
    stock: int
    added: date

    @property
    def title(self) -> str:
        return f"{self.finish} {self.thing}"

    @property
    def price(self) -> str:
        return f"${self.cents / 100:,.2f}"


@dataclass(frozen=True)
class ShopPage:
    text: str
    content_type: str = "text/html; charset=utf-8"
    status: int = 200


def _stock_the_shelves() -> list[Product]:
    random = Random(1)
    kinds = list(product(_FINISHES, _THINGS))
    random.shuffle(kinds)
    return [
        Product(
            number,
            *kind,
            random.randrange(900, 19_000, 50),
            random.randint(0, 60),
            date(2026, 1, 5) + timedelta(random.randint(0, 300)),
        )
        for number, kind in enumerate(kinds, 1)
    ]


PRODUCTS = _stock_the_shelves()


def render(path: str, products: Sequence[Product] = PRODUCTS) -> ShopPage:
    match = re.fullmatch(
        r"(page|product|picture)-([1-9]\d{0,3})\.(?:html|svg)", path.partition("?")[0] or "page-1.html"
    )
    kind, number = (match[1], int(match[2])) if match else ("", 0)
    if kind == "page" and number <= _page_count(products):
        return ShopPage(_frame(f"Page {number}", _listing(number, products)))
    if kind in ("product", "picture") and (item := next((one for one in products if one.number == number), None)):
        return (
            ShopPage(_frame(item.title, _detail(item)))
            if kind == "product"
            else ShopPage(_picture(item), "image/svg+xml")
        )
    return ShopPage(_frame("Not found", "<h1>No such page</h1>"), status=404)


def _frame(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="picture-1.svg">'
        f"<title>{escape(title)} | Demo shop</title><style>{_STYLE}</style></head>\n"
        f'<body><header><a href="./">Demo shop</a></header>\n<main>\n{body}</main></body></html>\n'
    )


def _page_count(products: Sequence[Product]) -> int:
    return -(-len(products) // PAGE_SIZE)


def _listing(number: int, products: Sequence[Product]) -> str:
    pages = _page_count(products)
    cards = "".join(
        f'<article class="product"><img src="picture-{item.number}.svg" alt="">'
        f'<h2><a href="product-{item.number}.html">{item.title}</a></h2><p class="price">{item.price}</p></article>\n'
        for item in products[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    )
    back = f'<a class="previous" href="page-{number - 1}.html">Previous</a>' if number > 1 else ""
    onward = f'<a class="next" href="page-{number + 1}.html">Next</a>' if number < pages else ""
    return f'<div class="grid">\n{cards}</div>\n<nav>{back}<span>Page {number} of {pages}</span>{onward}</nav>\n'


def _detail(item: Product) -> str:
    return (
        f'<div class="detail"><img src="picture-{item.number}.svg" alt=""><div><h1>{item.title}</h1>\n'
        f'<p class="price">{item.price}</p>\n<p class="stock">{item.stock} in stock</p>\n'
        f'<p>SKU <span class="sku">{item.thing[:3].upper()}-{1000 + item.number}</span>, '
        f"added <time>{item.added:%B} {item.added.day}, {item.added.year}</time></p>\n"
        f'<ul class="tags"><li>{_THINGS[item.thing][0]}</li><li>{item.finish.lower()}</li></ul></div></div>\n'
    )


def _picture(item: Product) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">'
        f'<path d="M0 0h100v100H0z" fill="{_FINISHES[item.finish]}"/>'
        f'<path d="{_THINGS[item.thing][1]}" fill="none" stroke="#fff" stroke-width="3" '
        'stroke-linejoin="round" stroke-linecap="round"/></svg>'
    )
