import re
from pathlib import Path

import pytest
from django.core.management import call_command
from typer.main import get_command

from webcrawl.cli import app
from webcrawl.rules import schema
from webcrawl.rules.loading import load_rules
from webcrawl.rules.processors.registry import PROCESSORS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_a_new_database_misses_nothing_by_skipping_the_migrations():
    """`boot` makes its tables from the models, so a migration of ours may not make anything else."""
    assert not [
        file for file in ROOT.glob("apps/*/migrations/0001*.py") if re.search("RunSQL|RunPython", file.read_text())
    ]


def test_the_rules_in_the_docs_compile():
    blocks = [block for page in PAGES for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
    whole = [block for block in blocks if "source:" in block and "extract:" in block]
    assert len(whole) >= 3
    for block in whole:
        assert list(load_rules(block).spider().start())


def test_the_manual_names_every_key_and_processor():
    text, sections = "".join(page.read_text() for page in PAGES), [schema.Section]
    for section in sections:
        sections += section.__subclasses__()
    keys = {info.alias or name for section in sections for name, info in section.model_fields.items()}
    assert [name for name in sorted({*keys, *PROCESSORS}) if not re.search(rf"[`.]{name}[`(:]", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_the_docs_lead_somewhere(page):
    for link, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / link if link else page
        assert target.exists(), link
        if section:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert section in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings], link


def test_the_readme_lists_every_page_once():
    listed = re.findall(r"\]\(([^)]+)\)", PAGES[0].read_text().partition("## Manual")[2])
    assert sorted(listed) == sorted(["CHANGELOG.md", "SECURITY.md", *(f"docs/{page.name}" for page in PAGES[1:])])


def test_the_page_on_commands_names_every_command_option_and_setting():
    text, commands = (ROOT / "docs/commands.md").read_text(), get_command(app).commands
    for name, command in commands.items():
        assert re.search(rf"`(webcrawl )?{name}[ `]", text), name
        options = [one.opts for one in command.params if one.opts[0].startswith("-")]
        assert [names for names in options if not any(one in text for one in names)] == [], name
    source = "".join(file.read_text() for folder in ("webcrawl", "apps") for file in (ROOT / folder).rglob("*.py"))
    assert {name for name in re.findall(r"WEBCRAWL_(?:OIDC_|[A-Z_]+)", source) if name not in text} == set()
