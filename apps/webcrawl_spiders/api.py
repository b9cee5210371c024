import logging
from typing import Any, cast

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webcrawl.rules import proposing
from webcrawl.rules.importers import NotImportable, import_rules
from webcrawl.rules.loading import load_rules
from webcrawl.rules.redacting import without_secrets
from webcrawl.rules.schema import Rules
from webcrawl.rules.yaml_text import dump_yaml, parse_yaml
from webcrawl.web.api import body_of, paged
from webcrawl.web.query import BadInput, id_cursor
from webcrawl_accounts.models import User
from webcrawl_crawling.deleting import delete_spider
from webcrawl_spiders import previews, services
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.models import Spider, Version

logger = logging.getLogger(__name__)


def _summary(spider: Spider, version: Version) -> dict[str, Any]:
    return {
        "name": spider.name,
        "description": version.description,
        "version": version.number,
        "created_at": spider.created_at,
        "updated_at": version.created_at,
    }


def _whole(version: Version) -> dict[str, Any]:
    rules = {"rules": parse_yaml(version.text).data, "yaml": version.text}
    return _summary(version.spider, version) | rules | ({"notes": version.notes} if version.notes else {})


def rules_text(body: dict[str, Any]) -> str:
    if "rules" not in body:
        raise BadInput("rules", 'The rules are missing. Send {"rules": {...}} or {"rules": "yaml text"}.')
    return body["rules"] if isinstance(body["rules"], str) else dump_yaml(body["rules"])


class SpiderList(APIView):
    def get(self, request: Request) -> Response:
        def fetch(limit: int) -> list[tuple[Spider, Version]]:
            after = id_cursor(request.GET, default=0)
            spiders = list(services.server_spiders().filter(pk__gt=after).order_by("pk")[:limit])
            versions = services.latest_versions(spiders)
            return [(spider, versions[spider.pk]) for spider in spiders if spider.pk in versions]

        return paged(request, fetch, lambda pair: pair[0].pk, lambda pair: _summary(*pair))

    def post(self, request: Request) -> Response:
        body, user = body_of(request, rules=(dict, str), note=str), cast(User, request.user)
        return Response(_whole(services.save_spider(rules_text(body), user, note=body.get("note", ""))), 201)


class SpiderDetail(APIView):
    def get(self, request: Request, name: str) -> Response:
        return Response(_whole(spider_or_404(name).latest_version()))

    def put(self, request: Request, name: str) -> Response:
        body, user = body_of(request, rules=(dict, str), note=str), cast(User, request.user)
        saved = services.save_spider(rules_text(body), user, spider_or_404(name), note=body.get("note", ""))
        return Response(_whole(saved))

    def delete(self, request: Request, name: str) -> Response:
        unsent = (spider := spider_or_404(name)).deliveries.unsent().count()
        delete_spider(spider)
        if unsent:
            logger.warning("%s was deleted with %d deliveries that had not arrived.", name, unsent)
        return Response(status=204, headers={"Dropped-Deliveries": str(unsent)})


class Preview(APIView):
    def post(self, request: Request) -> Response:
        body = body_of(request, rules=(dict, str), params=dict)
        plans = load_rules(rules_text(body)).plans(body.get("params", {}))
        return Response(previews.preview_plans(plans).as_json())


class Suggest(APIView):
    def post(self, request: Request) -> Response:
        body = body_of(request, url=str, example=str)
        url = proposing.typed_url(body.get("url", ""))
        rules, suggestion, found = proposing.propose_for_site(url, previews.fetching_once(), body.get("example"))
        faster = found and {"note": found.advice, "rules": found.rules, "yaml": dump_yaml(found.rules)}
        proposals = list(map(vars, suggestion.proposals))
        return Response({"rules": rules, "yaml": dump_yaml(rules), "proposals": proposals, "faster": faster})


class Import(APIView):
    def post(self, request: Request) -> Response:
        body = body_of(request, text=str, url=str)
        try:
            imported = import_rules(
                body.get("text", ""), url=proposing.typed_url(body["url"]) if "url" in body else None
            )
        except NotImportable as error:
            raise BadInput("text", str(error)) from error
        return Response(vars(imported) | {"yaml": dump_yaml(imported.rules)})


class SpiderExport(APIView):
    def get(self, request: Request, name: str) -> Response:
        return Response({"yaml": without_secrets(spider_or_404(name).latest_version().text)})


class RulesSchema(APIView):
    def get(self, request: Request) -> Response:
        return Response(Rules.model_json_schema())
