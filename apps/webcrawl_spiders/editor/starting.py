"""A first draft: from an address, or from something that another tool wrote. Each gives rules and notes."""

from typing import Any

from webcrawl.rules import proposing
from webcrawl.rules.editing.draft import EditError
from webcrawl.rules.editing.surface import free_name
from webcrawl.rules.errors import PageError, RulesError
from webcrawl.rules.importers import NotImportable, import_rules
from webcrawl.rules.loading import load_rules
from webcrawl.rules.suggest.proposals import Proposal, rules_for
from webcrawl.rules.yaml_text import dump_yaml
from webcrawl_spiders import previews
from webcrawl_spiders.editor.frames import show
from webcrawl_spiders.services import server_spiders

_NO_FIELDS = Proposal("", 1, {"fields": {"url": "page:url"}})


def from_address(typed: str) -> tuple[str, list[str]]:
    if typed.lstrip().startswith("curl"):
        return from_import(typed, "")
    return _with_proposal(rules_for(proposing.typed_url(typed), _NO_FIELDS, None)), []


def from_import(text: str, url: str) -> tuple[str, list[str]]:
    try:
        imported = import_rules(text, url=proposing.typed_url(url) if url.strip() else None)
    except NotImportable as error:
        try:
            return load_rules(text).text, []  # Rules that were exported from webcrawl.
        except RulesError:
            raise EditError(str(error)) from error
    notes = [f"Imported a {imported.kind}.", *imported.left_out]
    return (_with_proposal if imported.rules["extract"] == _NO_FIELDS.extract else _named)(imported.rules), notes


def _with_proposal(rules: dict[str, Any]) -> str:
    """If the page cannot be used, the rules stay bare: the editor then says why, and their settings can be changed."""
    spider = load_rules(dump_yaml(rules)).spider()
    rules.pop("key", None)
    try:
        suggestion, _ = show(previews.first_page(spider, fresh=True), spider.reading).findings
    except PageError:
        return _named(rules)
    proposed = rules_for(next(spider.start()).url, suggestion.proposals[0], suggestion.pagination)
    return _named(rules | proposed | {"name": rules["name"], "source": proposed["source"] | rules["source"]})


def _named(rules: dict[str, Any]) -> str:
    taken = set(server_spiders().filter(name__startswith=rules["name"]).values_list("name", flat=True))
    return dump_yaml(rules | {"name": free_name(rules["name"], taken)})
