import pytest
from typer.testing import CliRunner

from webcrawl import demo
from webcrawl.cli import app
from webcrawl.demo import shop


@pytest.fixture
def repair(tmp_path):
    def run(path, change):
        page = shop.render(path).text
        for name, text in (("rules", demo.spider_rules()), ("before.html", page), ("after.html", change(page))):
            (tmp_path / name).write_text(text)
        pages = ["--before", str(tmp_path / "before.html"), "--after", str(tmp_path / "after.html")]
        return CliRunner().invoke(app, ["repair", str(tmp_path / "rules"), *pages])

    return run


def test_the_mended_rules_are_printed_and_the_evidence_goes_to_stderr(repair):
    result = repair("page-1.html", lambda page: page.replace('class="price"', 'class="total"'))
    assert (result.exit_code, result.stdout) == (0, demo.spider_rules().replace(".price", ".total"))
    assert "same value as before" in result.stderr


def test_rules_that_work_are_printed_as_they_are(repair):
    result = repair("page-1.html", lambda page: page.replace("<main>", "<main><p>Sale!</p>"))
    assert (result.exit_code, result.stdout) == (0, demo.spider_rules())


def test_the_files_may_be_a_followed_page(repair):
    result = repair("product-1.html", lambda page: page.replace('class="sku"', 'class="ref"'))
    assert (result.exit_code, result.stdout) == (0, demo.spider_rules().replace(".sku", ".ref"))


def test_one_saved_page_is_not_enough(tmp_path):
    (rules := tmp_path / "rules").write_text(demo.spider_rules())
    assert "both --before and --after" in str(CliRunner().invoke(app, ["repair", str(rules), "--after", "a"]).exception)


def test_a_refusal_prints_no_rules(repair):
    result = repair("page-1.html", lambda _: "<title>Sign in</title><input type=password>")
    assert (result.exit_code, result.stdout) == (3, "")
    assert "sign-in page" in result.stderr
