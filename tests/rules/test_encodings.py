import pytest

from tests.support.rules import preview, read, value

CHINESE = "春天来了，小河里的冰慢慢融化，岸边的柳树长出了新的叶子，孩子们在草地上放风筝，老人们坐在长椅上晒太阳聊天。"


@pytest.mark.parametrize(
    ("charset", "hexadecimal", "text"),
    [
        ("gb2312", "D6ECE946BBF9", "朱镕基"),
        ("gb2312", "9534B235", "𠮷"),
        ("shift_jis", "8740", "①"),
        ("euc-kr", "8C63", "똠"),
    ],
)
def test_e1_labels_mean_what_they_mean_in_a_browser(charset, hexadecimal, text):
    assert value(b"<p>" + bytes.fromhex(hexadecimal), "p", content_type=f"text/html; charset={charset}") == text


def test_e2_a_byte_order_mark_beats_the_header():
    assert value("\ufeff<p>Привет".encode(), "body", content_type="text/html; charset=windows-1251") == "Привет"
    assert value("<p>Привет".encode("utf-16"), "body", content_type="text/html; charset=utf-8") == "Привет"


def test_e2_the_spiders_encoding_beats_header_and_meta():
    page = "<meta charset=utf-8><p>Привет".encode("koi8-r")
    assert value(page, "p", content_type="text/html; charset=gbk", encoding="koi8-r") == "Привет"


@pytest.mark.parametrize(
    ("content_type", "head", "codec"),
    [
        ("text/html; charset=utf-8", "<meta charset=gbk>", "utf-8"),
        ("text/html; charset=none", "<meta charset=gbk>", "gbk"),
        (
            "text/html",
            '<!-- <meta charset=big5> --><meta content="text/html; charset=gbk" http-equiv=Content-Type>',
            "gbk",
        ),
    ],
)
def test_e3_the_header_beats_meta_unless_it_is_unknown(content_type, head, codec):
    assert value(f"{head}<p>中文".encode(codec), "p", content_type=content_type) == "中文"


def test_e4_one_bad_byte_spoils_one_character():
    page = "<p>café ".encode() + b"\xff ok</p><p>next"
    assert read(page, {"x": "p | list"}, content_type="text/html; charset=utf-8") == [{"x": ["café � ok", "next"]}]


def test_e5_an_undeclared_encoding_is_detected_and_named():
    shown = preview(f"<p>{CHINESE}".encode("gbk"), {"x": "p"})
    assert shown.records[0].data == {"x": CHINESE}
    assert shown.encoding == "gbk"
