from typing import cast

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.errors import Conflict
from webcrawl.rules import proposing
from webcrawl.rules.importers import NotImportable, import_rules
from webcrawl.rules.loading import load_rules
from webcrawl.rules.redacting import without_secrets
from webcrawl.rules.schema import Rules
from webcrawl.rules.yaml_text import dump_yaml, parse_yaml
from webcrawl.web.calls import call, listing
from webcrawl.web.query import BadInput, id_cursor
from webcrawl.web.shapes import Json, Listing
from webcrawl_accounts.models import User
from webcrawl_crawling.deleting import delete_spider
from webcrawl_spiders import previews, services, shapes
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.models import Spider, Version
from webcrawl_spiders.shapes import SpiderChange, SpiderSummary, WholeSpider


def _summary(spider: Spider, version: Version) -> SpiderSummary:
    return {
        "name": spider.name,
        "description": version.description,
        "version": version.number,
        "created_at": spider.created_at,
        "updated_at": version.created_at,
    }


def _whole(version: Version) -> WholeSpider:
    shown: Json = {
        **_summary(version.spider, version),
        "rules": parse_yaml(version.text).data,
        "yaml": version.text,
    }
    return cast(WholeSpider, shown | ({"notes": version.notes} if version.notes else {}))


def rules_text(body: shapes.WithRules) -> str:
    return body["rules"] if isinstance(body["rules"], str) else dump_yaml(body["rules"])


class SpiderList(APIView):
    @call("listSpiders")
    def get(self, request: Request, query: shapes.SpiderSearch) -> Listing[SpiderSummary]:
        """List the spiders."""

        def fetch(limit: int) -> list[tuple[Spider, Version]]:
            named = services.server_spiders().filter(name__icontains=query.get("q", ""))
            spiders = list(named.filter(pk__gt=id_cursor(request.GET, default=0)).order_by("pk")[:limit])
            versions = services.latest_versions(spiders)
            return [(spider, versions[spider.pk]) for spider in spiders if spider.pk in versions]

        return listing(request, fetch, lambda pair: pair[0].pk, lambda pair: _summary(*pair))

    @call("createSpider", status=201)
    def post(self, request: Request, body: SpiderChange) -> WholeSpider:
        """Create a spider. Its name is the one in its rules."""
        return _whole(services.save_spider(rules_text(body), cast(User, request.user), note=body.get("note", "")))


class SpiderDetail(APIView):
    @call("getSpider")
    def get(self, request: Request, name: str) -> WholeSpider:
        """Read a spider and its rules."""
        return _whole(spider_or_404(name).latest_version())

    @call("updateSpider")
    def put(self, request: Request, name: str, body: SpiderChange) -> WholeSpider:
        """Save rules as a new version."""
        user, note = cast(User, request.user), body.get("note", "")
        return _whole(services.save_spider(rules_text(body), user, spider_or_404(name), note=note))

    @call("deleteSpider")
    def delete(self, request: Request, name: str, query: shapes.SpiderRemoval) -> None:
        """Delete a spider, with its runs and items. It is refused while deliveries are on their way."""
        spider = spider_or_404(name)
        if not query.get("drop_deliveries") and (unsent := spider.deliveries.unsent().count()):
            raise Conflict(
                f"{name} has deliveries that have not arrived: {unsent:,}. Wait for them or cancel them, "
                "or add ?drop_deliveries=true to lose them with the spider."
            )
        delete_spider(spider)


class DemoSpider(APIView):
    @call("createDemoSpider", status=201)
    def post(self, request: Request) -> WholeSpider:
        """Create the spider of the built-in demo shop, unless it is there."""
        return _whole(services.ensure_demo_spider(cast(User, request.user)).latest_version())


class Preview(APIView):
    @call("previewRules", fetches=True)
    def post(self, request: Request, body: shapes.PreviewRequest) -> shapes.FirstPage:
        """Try rules on their first page. Five of its links are opened, and nothing is saved."""
        plans = load_rules(rules_text(body)).plans(body.get("params", {}))
        return cast(shapes.FirstPage, previews.preview_plans(plans).as_json())


class Suggest(APIView):
    @call("suggestRules", fetches=True)
    def post(self, request: Request, body: shapes.SuggestRequest) -> shapes.Suggestion:
        """Suggest rules for a page's main list."""
        url = proposing.typed_url(body["url"])
        rules, suggestion, found = proposing.propose_for_site(url, previews.fetching_once(), body.get("example"))
        return {
            "rules": rules,
            "yaml": dump_yaml(rules),
            "proposals": suggestion.proposals,
            "faster": {"note": found.advice, "rules": found.rules, "yaml": dump_yaml(found.rules)} if found else None,
        }


class Import(APIView):
    @call("importRules")
    def post(self, request: Request, body: shapes.ImportRequest) -> shapes.ImportedRules:
        """Turn another tool's text into rules."""
        try:
            made = import_rules(body["text"], url=proposing.typed_url(body["url"]) if "url" in body else None)
        except NotImportable as error:
            raise BadInput("text", str(error)) from error
        return {"kind": made.kind, "rules": made.rules, "left_out": made.left_out, "yaml": dump_yaml(made.rules)}


class SpiderExport(APIView):
    @call("exportSpider")
    def get(self, request: Request, name: str) -> shapes.ExportedRules:
        """Export a spider's rules, without secrets."""
        return {"yaml": without_secrets(spider_or_404(name).latest_version().text)}


class RulesSchema(APIView):
    @call("getRulesSchema")
    def get(self, request: Request) -> Json:
        """Read the rules' JSON Schema."""
        return Rules.model_json_schema()
