"""The demo shop on a test's own site, with stock that changes, and ways to break it."""

import re
from dataclasses import replace
from random import Random

from tests.support.site import Reply
from webcrawl import demo
from webcrawl.demo import shop


class ChangingShop:
    def __init__(self, site, seed=0):
        self.site, self.random = site, Random(seed)
        self.products = list(shop.PRODUCTS)
        self.last_number = len(self.products)
        self.unpriced = set()
        self.edit = None
        """From a request and its page's text to the answer."""
        site.fallback = self.answer

    @property
    def rules(self):
        text = demo.spider_rules().replace(shop.URL, self.site.url())
        return text.replace("rate_limit: 5 ", "retry_times: 0\n  rate_limit: 0 ")

    @property
    def truth(self):
        return [
            {
                "title": one.title,
                "price": None if one.number in self.unpriced else one.cents / 100,
                "url": self.site.url(f"/product-{one.number}.html"),
                "sku": f"{one.thing[:3].upper()}-{1000 + one.number}",
                "stock": one.stock,
                "added": one.added.isoformat(),
                "tags": [shop._THINGS[one.thing][0], one.finish.lower()],
            }
            for one in self.products
        ]

    def answer(self, asked):
        page = shop.render(asked.path.lstrip("/"), self.products)
        text = page.text
        for number in self.unpriced:
            text = re.sub(rf'(product-{number}\.html">[^<]*</a></h2><p class="price">)[^<]*', r"\1On request", text)
        if self.edit and page.status == 200:
            return self.edit(asked, text)
        return Reply(text, page.status)

    def churn(self):
        """An ordinary day: prices and stock move, some products go and come, and a few have no price."""
        chance = self.random
        kept = [one for one in self.products if chance.random() > chance.uniform(0, 0.2)]
        for _ in range(max(0, round(chance.gauss(len(shop.PRODUCTS) - len(kept), 4)))):
            self.last_number += 1
            kept.insert(chance.randrange(len(kept)), replace(chance.choice(shop.PRODUCTS), number=self.last_number))
        self.products = [
            replace(one, cents=chance.randrange(900, 19_000, 50), stock=chance.randint(0, 60))
            if chance.random() < 0.3
            else one
            for one in kept
        ]
        self.unpriced = {one.number for one in self.products if chance.random() < 0.05}

    def redesign(self, *changes):
        edits = [change(self.random) for change in changes]

        def edit(_, text):
            for one in edits:
                text = one(text)
            return text

        self.edit = edit


def _name(random):
    return random.choice(["css-", "sc-", "_", "x"]) + "".join(random.choices("abcdefghkmnpqrstuvwxyz234679", k=6))


def _swapping(*pairs):
    def edit(text):
        for old, new in pairs:
            text = re.sub(old, new, text)
        return text

    return edit


def classes_renamed(random):
    names = {}
    return _swapping((r'class="(\w+)"', lambda found: f'class="{names.setdefault(found[1], _name(random))}"'))


def one_class_renamed(random):
    old = random.choice(["product", "price", "sku", "stock", "tags", "next"])
    return _swapping((f'class="{old}"', f'class="{random.choice(["c-", "item__", "is-"])}{old}"'))


def tags_changed(random):
    card, heading = random.choice(["div", "section", "li"]), random.choice(["h3", "h4", "strong"])
    return _swapping((r"<(/?)article", rf"<\1{card}"), (r"<(/?)h2", rf"<\1{heading}"))


def wrapper_added(random):
    """The link now wraps the whole card."""
    card = r'(<img src="picture-\d+\.svg" alt="">)<h2><a (href="[^"]*")>([^<]*)</a></h2>(.*?)</article>'
    return _swapping((card, rf'<a \2><div class="{_name(random)}">\1<h2>\3</h2>\4</div></a></article>'))


def field_moved(random):
    """The price goes to the top of its card, beside a shipping charge."""
    card = r'(<img src="picture-\d+\.svg" alt=""><h2>.*?</h2>)<p class="price">([^<]*)</p>'
    prices = random.sample([r'<b class="now">\2</b>', '<span class="shipping">$4.90</span>'], 2)
    return _swapping((card, rf"<header>{' '.join(prices)}</header>\1"))


def details_as_table(_):
    return _swapping(
        (r'<p class="[^"]*">(\d+) in stock</p>', r"<table><tr><th>In stock</th><td>\1</td></tr>"),
        (r'<p>SKU <span class="[^"]*">([^<]*)</span>, ', r"<tr><th>SKU</th><td>\1</td></tr>"),
        (r"added <time>([^<]*)</time></p>", r"<tr><th>Added</th><td>\1</td></tr></table>"),
    )


def pagination_lost(random):
    link = random.choice([r'<a rel="next" \1>›</a>', r'<a class="pager-more" \1>Next page</a>', r"<a \1>Next</a>"])
    return _swapping((r'<a class="next" (href="[^"]*")>Next</a>', link))


REDESIGNS = [
    classes_renamed, one_class_renamed, tags_changed, wrapper_added, field_moved, details_as_table, pagination_lost,
]  # fmt: skip
