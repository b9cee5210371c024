"""Repairs from one old and one new page."""

import json
import re

import pytest

from webcrawl.engine.preview import preview_file
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.repair.proposing import repair_page

URL = "https://site.test/list"
NAMES = ["Copper Kettle", "Oak Stool", "Linen Apron", "Brass Lamp", "Wool Blanket", "Glass Vase"]
OTHERS = ["Steel Whisk", "Pine Shelf", "Cotton Towel", "Clay Teapot", "Silk Cushion", "Iron Skillet"]
BRANDS = ["Alder", "Birchwood", "Cedar Works", "Dunmore", "Elmfield", "Fernhill"]


def repair(extract, before, after, source=""):
    text = f"source:\n  url: {URL}\n{source}extract:\n" + "".join(f"  {line}\n" for line in extract.splitlines())
    pages = (Response(URL, page.encode(), "", 0.0) for page in (before, after))
    return repair_page(load_rules(text), {}, before=next(pages), after=next(pages))


def rows(text, page):
    found = preview_file(load_rules(text).spider(), page.encode(), url=URL, content_type="")
    return [record.data for record in found.records]


def mended_rows(extract, before, after):
    found = repair(extract, before, after)
    assert found.refusals == []
    assert found.mends
    return rows(found.text, after)


def listing(card, names=NAMES, frame="<main><div>{}</div></main>", shift=0):
    cards = (
        card.format(
            name=name, slug=name.lower().replace(" ", "-"), price=f"{12 + 7 * n + shift}.50", brand=BRANDS[n], n=n
        )
        for n, name in enumerate(names)
    )
    menu = "".join(f'<li><a href="/{word}">{word.title()}</a></li>' for word in ("home", "about", "help", "contact"))
    return f"<!doctype html><title>Shop</title><nav><ul>{menu}</ul></nav>{frame.format(''.join(cards))}"


CARD = '<div class="card"><h2><a href="/p/{slug}">{name}</a></h2><i class="brand">{brand}</i><b class="price">${price}</b></div>'
TILE = '<section class="tile"><a href="/p/{slug}"><h3>{name}</h3></a><p class="maker">{brand}</p><p class="cost">${price}</p></section>'
LIST = "selector: .card\nfields:\n  name: h2\n  link: h2 a | abs_url\n  brand: .brand\n  price: .price | float"


def truth(names=NAMES, shift=0):
    return rows(repair(LIST, listing(CARD), listing(CARD)).text, listing(CARD, names, shift=shift))


@pytest.mark.parametrize(("names", "shift"), [(NAMES, 0), (NAMES, 1), (OTHERS, 1)])
def test_a_list_is_found_again_with_the_same_or_with_other_values(names, shift):
    assert mended_rows(LIST, listing(CARD), listing(TILE, names, shift=shift)) == truth(names, shift)


def test_xpaths_are_mended():
    extract = (
        "selector: //div[@class='card']\nfields:\n  name: ./h2\n  link: ./h2/a/@href | abs_url\n"
        "  brand: ./i/text()\n  price: .//b | float"
    )
    assert mended_rows(extract, listing(CARD), listing(TILE)) == truth()


def test_a_path_that_now_reads_the_old_price_is_mended():
    card = CARD.replace('<b class="price">', '<s class="price">$1{n}9.00</s><b class="price now">')
    assert mended_rows(LIST, listing(CARD), listing(card)) == truth()


def test_a_sale_does_not_move_a_working_path_to_the_old_price():
    card = CARD.replace('<b class="price">${price}', '<del>${price}</del><b class="price">${n}.25')
    found = repair(LIST, listing(CARD), listing(card))
    assert (found.mends, found.refusals) == ([], [])


@pytest.mark.parametrize("on_sale", [["19.50"], ["12.50", "26.50"]])
def test_a_new_path_passes_over_the_crossed_out_prices_of_a_few_records(on_sale):
    after = listing(TILE.replace("${price}", '<span class="amount">${price}</span>'))
    for price in on_sale:
        amount = f'<span class="amount">${price}</span>'
        after = after.replace(amount, f'<del><span class="amount">$99.00</span></del> <ins>{amount}</ins>')
    assert mended_rows(LIST, listing(CARD), after) == truth()


def test_a_selector_that_matches_far_fewer_is_mended():
    after = listing(CARD).replace('class="card"', 'class="box"').replace('class="box"', 'class="box card"', 2)
    assert mended_rows(LIST, listing(CARD), after) == truth()


@pytest.mark.parametrize("names", [NAMES[:2], OTHERS[:2], OTHERS])
def test_a_list_with_fewer_or_other_records_is_left_alone(names):
    found = repair(LIST, listing(CARD), listing(CARD, names))
    assert (found.mends, found.refusals) == ([], [])


@pytest.mark.parametrize("names", [NAMES, OTHERS])
@pytest.mark.parametrize(
    ("gone", "pattern", "instead"),
    [
        ("brand", '<p class="maker">.*?</p>', ""),
        ("price", '<p class="cost">.*?</p>', ""),
        ("price", '<p class="cost">.*?</p>', '<p class="cost">$4.90</p>'),
        ("price", '<p class="cost">.*?</p>', '<p class="shipping">${n}.90</p>'),
        ("price", '<p class="cost">.*?</p>', "<p>{n} reviews</p>"),
    ],
)
def test_a_field_that_is_gone_is_refused(names, gone, pattern, instead):
    found = repair(LIST, listing(CARD), listing(re.sub(pattern, instead, TILE), names))
    assert [refusal.label for refusal in found.refusals] == [gone]
    assert gone not in [mend.label for mend in found.mends]


def test_two_equally_good_candidates_are_refused():
    tile = TILE.replace('<p class="cost">${price}</p>', '<p class="x">${price}</p><p class="y">$2{n}.00</p>')
    found = repair(LIST, listing(CARD), listing(tile, OTHERS, shift=1))
    assert [refusal.label for refusal in found.refusals] == ["price"]


def test_a_menu_is_not_taken_for_a_list_that_is_gone():
    extract = "selector: .card\nfields:\n  name: h2\n  link: h2 a | abs_url"
    found = repair(extract, listing(CARD), listing("", frame="<main><p>Nothing matches your search.</p>{}</main>"))
    assert (found.mends, [refusal.place for refusal in found.refusals]) == ([], ["extract.selector"])


def test_a_nested_list_and_a_list_field_are_mended():
    extract = (
        "selector: .card\nfields:\n  name: h2\n  tags: .tag | list\n"
        "  offers:\n    selector: .offer\n    fields: {seller: .seller, price: .sum | float}"
    )
    offers = "".join(f'<li class="offer"><i class="seller">{{brand}} {w}</i> <b class="sum">${d}{{price}}</b></li>' for w, d in (("East", 1), ("West", 2)))  # fmt: skip
    card = (
        f'<div class="card"><h2>{{name}}</h2><u class="tag">new</u><u class="tag">{{slug}}</u><ul>{offers}</ul></div>'
    )
    before = listing(card)
    after = listing(re.sub(r'class="(\w+)"', lambda found: f'class="x{found[1][::-1]}"', card))
    assert mended_rows(extract, before, after) == rows(repair(extract, before, before).text, before)


TABLE = "table: '#prices'\nfields:\n  name: column:Name\n  price: column:Price | float"
OLD_TABLE = listing("<tr><td>{name}<td>${price}", frame='<table id="prices"><tr><th>Name<th>Price{}</table>')


@pytest.mark.parametrize(
    "after",
    [
        listing("<tr><td>${price}<td>{brand}<td>{name}", frame="<table><tr><th>Cost<th>By<th>Item{}</table>"),
        listing("<tr><td>${price}<td>{name}", OTHERS, frame='<table class="t"><tr><th>Price<th>Name{}</table>'),
        listing(TILE),
    ],
)
def test_a_table_is_mended_even_if_it_became_cards(after):
    names = NAMES if NAMES[0] in after else OTHERS
    assert mended_rows(TABLE, OLD_TABLE, after) == [{"name": r["name"], "price": r["price"]} for r in truth(names)]


@pytest.mark.parametrize("names", [NAMES, OTHERS])
def test_json_roots_paths_and_cursors_are_mended(names):
    before = {"items": [{"id": n, "title": name, "price": 9.5 + n} for n, name in enumerate(NAMES)], "next": "abc"}
    products = [{"id": 9 + n, "title": name, "offer": {"price": 9.5 + n}} for n, name in enumerate(names)]
    after = json.dumps({"data": {"facets": [{"title": "Red"}], "products": products}, "paging": {"next": "def"}})
    paging = "  pagination: {type: cursor, path: next, param: after}\n"
    found = repair("root: items\nfields: {id: id, name: title, price: price}", json.dumps(before), after, paging)
    assert found.refusals == []
    assert [mend.new_path for mend in found.mends] == ["data.products", "offer.price", "paging.next"]


def test_a_bare_array_that_is_now_wrapped_gets_a_root():
    before = json.dumps([{"title": name} for name in NAMES])
    after = json.dumps({"results": [{"label": name} for name in NAMES]})
    assert mended_rows("fields: {name: title}", before, after) == [{"name": name} for name in NAMES]


def article(title, author, body, *, head=""):
    teasers = "".join(f'<li><h3>{name} news</h3><span class="author">Kim {name}</span></li>' for name in BRANDS)
    text = "".join(f"<p>{f'{title} is what paragraph {n} of this long story is about. ' * 3}</p>" for n in range(5))
    page = f"<!doctype html><title>{{title}} | Daily</title>{head}{body}<aside><ul>{teasers}</ul></aside>"
    return page.replace("{title}", title).replace("{author}", author).replace("{text}", text)


LINKED = '<script type="application/ld+json">{"@type": "NewsArticle", "headline": "{title}", "author": {"name": "{author}"}}</script>'
OLD_STORY = (
    '<h1 class="hed">{title}</h1><p class="by">By <a class="who">{author}</a></p><div class="story">{text}</div>'
)
NEW_STORY = '<h1>Daily</h1><h2 class="big">{title}</h2><div>By <b class="p">{author}</b></div><section>{text}</section>'


@pytest.mark.parametrize("head", ["", LINKED])
@pytest.mark.parametrize("title", [".hed", "h1"])
def test_another_article_is_read_after_a_redesign(head, title):
    before = article("Rain floods the valley", "Ann Lee", OLD_STORY, head=head)
    after = article("Council votes for a new bridge", "Bo Marsh", NEW_STORY, head=head)
    found = repair(f"fields:\n  a: {title}\n  b: .who\n  c: .story p | join(' ')", before, after)
    assert found.refusals == []
    [row] = rows(found.text, article("A third story", "Cy Twombly", NEW_STORY, head=head))
    assert (row["a"], row["b"], row["c"].count("paragraph")) == ("A third story", "Cy Twombly", 15)


def test_structured_data_that_is_gone_is_replaced_by_what_the_page_shows():
    before = article("Rain floods the valley", "Ann Lee", OLD_STORY, head=LINKED)
    after = article("Council votes for a new bridge", "Bo Marsh", OLD_STORY)
    found = mended_rows("fields: {a: 'jsonld:$.headline', b: 'jsonld:$.author.name'}", before, after)
    assert found == [{"a": "Council votes for a new bridge", "b": "Bo Marsh"}]


def test_an_article_without_an_author_does_not_take_a_teasers():
    before = article("Rain floods the valley", "Ann Lee", OLD_STORY)
    after = article("Council votes for a new bridge", "", "<h1>{title}</h1><section>{text}</section>")
    assert [refusal.label for refusal in repair("fields: {author: .who}", before, after).refusals] == ["author"]


SITE = '<meta property="og:site_name" content="The Daily"><meta name="author" content="{author}">'
OWN = SITE.replace("{author}", "The Daily")


@pytest.mark.parametrize("path", [".who", "meta[name=author]::attr(content)"])
def test_a_site_that_now_gives_itself_as_the_author_is_not_believed(path):
    extract, before = f"fields:\n  author: {path}", article("Rain floods the valley", "Ann Lee", OLD_STORY, head=SITE)
    story = '<h1>{title}</h1><p>By <b class="writer">{author}</b></p><section>{text}</section>'
    after = article("Council votes for a new bridge", "Bo Marsh", story, head=OWN)
    assert mended_rows(extract, before, after) == [{"author": "Bo Marsh"}]

    story = '<h1>{title}</h1><a rel="author">The Daily</a><section><p>{author}</p>{text}</section>'
    after = article("Council votes for a new bridge", "Bo Marsh", story, head=OWN)
    assert "begins with 'Bo Marsh'" in repair(extract, before, after).refusals[0].reason


def test_a_title_path_that_now_finds_a_teaser_first_is_mended():
    before = article("Rain floods the valley", "Ann Lee", OLD_STORY, head=LINKED)
    story = '<div class="hed">Team wins the cup at last</div><h1 class="big">{title}</h1><section>{text}</section>'
    after = article("Council votes for a new bridge", "Bo Marsh", story, head=LINKED)
    assert mended_rows("fields: {title: .hed}", before, after) == [{"title": "Council votes for a new bridge"}]


def test_a_value_behind_a_label_in_plain_text_is_mended():
    before = '<h1>Oak Stool</h1><p>SKU: <b class="sku">STO-1002</b></p><p>Weight: <b class="kg">3 kg</b></p>'
    after = "<h1>Pine Shelf</h1><ul><li>Weight: 5 kg</li><li>SKU: SHE-1077</li></ul>"
    assert mended_rows("fields: {sku: .sku, kg: .kg | float}", before, after) == [{"sku": "SHE-1077", "kg": 5.0}]


def test_only_the_broken_path_changes_in_the_text():
    extract = (
        "selector: .card   # each product\nfields:\n  # shown first\n  name: h2\n"
        "  price:\n    path: '.price | strip'  # with tax\n    type: float\n    required: true\n"
        "  brand: {path: [.brand, .label], default: none}"
    )
    same = repair(extract, listing(CARD), listing(CARD)).text
    found = repair(extract, listing(CARD), listing(CARD.replace('price"', 'total"').replace('"brand', '"maker')))
    assert found.text == same.replace("'.price", "'.total").replace("[.brand", "[.maker, .brand")


def test_a_title_is_not_given_the_sites_new_name():
    before = article("Rain floods the valley", "Ann Lee", OLD_STORY)
    head = '<meta name="title" content="{title} | Nightly"><meta property="og:title" content="{title} | Nightly">'
    after = article("Council votes for a bridge", "", "<h1>{title}</h1><section>{text}</section>", head=head)
    assert mended_rows("fields: {a: .hed}", before, after) == [{"a": "Council votes for a bridge"}]


def test_a_sign_in_dialog_on_a_real_page_is_no_wall():
    before = article("Rain floods the valley", "Ann Lee", OLD_STORY)
    dialog = "<div><h1>Log in</h1><input type=password></div>"
    after = article("Council votes for a bridge", "", dialog + '<h1 class="t">{title}</h1><section>{text}</section>')
    assert mended_rows("fields: {a: h1}", before, after) == [{"a": "Council votes for a bridge"}]
