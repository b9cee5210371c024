"""A first draft: from an address, or from something that another tool wrote. Each gives rules and notes."""

from typing import Any

from webcrawl.rules import proposing
from webcrawl.rules.editing.draft import Draft, EditError, value_at
from webcrawl.rules.editing.surface import free_name
from webcrawl.rules.errors import PageError, RulesError
from webcrawl.rules.guides import proposing as guides
from webcrawl.rules.importers import NotImportable, import_rules, url_list
from webcrawl.rules.interface import Response
from webcrawl.rules.loading import load_rules
from webcrawl.rules.rendered import Rendered
from webcrawl.rules.suggest.proposals import Proposal, rules_for
from webcrawl.rules.yaml_text import dump_yaml
from webcrawl_spiders import previews
from webcrawl_spiders.editor.frames import ShownPage, show
from webcrawl_spiders.services import server_spiders

_NO_FIELDS = Proposal("", 1, {"fields": {"url": "page:url"}})


def from_address(typed: str) -> tuple[str, list[str]]:
    if typed.lstrip().startswith("curl"):
        return from_import(typed, "")
    rules = rules_for(proposing.typed_url(typed), _NO_FIELDS, None)
    del rules["key"]
    return with_proposal(_named(rules), fresh=True), []


def from_import(text: str, url: str, present: str = "") -> tuple[str, list[str]]:
    try:
        imported = import_rules(text, url=proposing.typed_url(url) if url.strip() else None)
    except NotImportable as error:
        try:
            return load_rules(text).text, []  # Rules that were exported from webcrawl.
        except RulesError:
            raise EditError(str(error)) from error
    notes = [f"Imported a {imported.kind}.", *imported.left_out]
    if imported.kind == url_list.KIND and present.strip():
        draft = Draft(present)
        draft.remove(("source", "url"))
        draft.set(("source", "urls"), imported.rules["source"]["urls"])
        return with_proposal(draft.text, fresh=True), notes
    return with_proposal(_named(imported.rules), fresh=True), notes


def with_proposal(text: str, *, fresh: bool) -> str:
    """Gives bare rules their fields. While the page cannot be used they stay bare, and the editor says why."""
    try:
        loaded = load_rules(text)
        if loaded.parsed.data["extract"] != _NO_FIELDS.extract:
            return text
        spider, kind = loaded.spider(), loaded.rules.source.type
        if kind in ("feed", "sitemap"):
            return _with_source_type(text, kind)
        if kind == "web" and guides.is_named_as_sitemap(spider.first_request().url):
            return _with_source_type(text, "sitemap")
        page = previews.first_page(spider, fresh=fresh)
        if kind == "web" and (found := guides.source_type_of(page)):
            return _with_source_type(text, found)
        suggestion, obstacle = show(page, spider.reading).findings
        is_shell = obstacle and obstacle.cause == proposing.EMPTY_SHELL
        if is_shell or (isinstance(page, Rendered) and not spider.rules.source.actions):
            text, page = _with_scripts(text, fresh=fresh)
            suggestion, obstacle = show(page, spider.reading).findings
    except (RulesError, PageError):
        return text
    if obstacle:
        return text
    proposed, draft = rules_for("", suggestion.proposals[0], suggestion.pagination), Draft(text)
    for at in (("source", "pagination"), ("key",)):
        if draft.get(at) is None and (value := value_at(proposed, at)):
            draft.set(at, value)
    draft.set(("extract",), proposed["extract"])
    return draft.text


def _with_scripts(text: str, *, fresh: bool) -> tuple[str, Response]:
    def changed(settings: dict[str, Any]) -> str:
        draft = Draft(text)
        for key, value in settings.items():
            draft.set(("source", key), value)
        return draft.text

    chosen, page = proposing.with_scripts(
        lambda settings: previews.first_page(load_rules(changed(settings)).spider(), fresh=fresh)
    )
    return changed(chosen), page


def start_over(draft: Draft, page: ShownPage) -> None:
    """Makes the rules bare again if they are still just what was proposed for this page."""
    proposals = page.findings[0].proposals
    if proposals and draft.get(("extract",)) == proposals[0].extract:
        draft.set(("extract",), _NO_FIELDS.extract)
        draft.remove(("key",))


def _with_source_type(text: str, kind: str) -> str:
    draft = Draft(text)
    draft.set(("source", "type"), kind)
    for name, value in guides.proposal_for(kind).items():
        draft.set((name,), value)
    return draft.text


def renamed(text: str, typed: str) -> str:
    """With nothing typed, the rules keep their name."""
    if not (name := typed.strip()):
        return text
    draft = Draft(text)
    draft.set(("name",), name)
    return draft.text


def _named(rules: dict[str, Any]) -> str:
    taken = set(server_spiders().filter(name__startswith=rules["name"]).values_list("name", flat=True))
    return dump_yaml(rules | {"name": free_name(rules["name"], taken)})
