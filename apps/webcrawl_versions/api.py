from typing import Any, cast

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webcrawl.rules.redacting import without_secrets
from webcrawl.web.api import body_of, paged
from webcrawl.web.query import MAX_ID, BadInput, id_cursor, number
from webcrawl_accounts.models import User
from webcrawl_runs.shapes import run_as_json
from webcrawl_spiders.api import rules_text
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.models import Version
from webcrawl_spiders.services import save_spider
from webcrawl_versions import backfill, diffs, history
from webcrawl_versions.canary import start_canary
from webcrawl_versions.effects import effect_of


def _summary(version: Version, current: int) -> dict[str, Any]:
    canary = getattr(version, "canary", None)
    return {
        "number": version.number,
        "current": version.number == current,
        "note": version.note or None,
        "created_by": version.created_by and version.created_by.username,
        "created_at": version.created_at,
        "canary": canary and {"state": canary.state, "run": canary.run_id, "reason": canary.reason or None},
    }


def _whole(version: Version, status: int = 200) -> Response:
    shown = _summary(version, version.spider.latest_version().number) | {"yaml": without_secrets(version.text)}
    return Response(shown | ({"notes": version.notes} if version.notes else {}), status)


class VersionList(APIView):
    def get(self, request: Request, name: str) -> Response:
        spider, before = spider_or_404(name), id_cursor(request.GET, default=MAX_ID)
        current = spider.latest_version().number
        return paged(
            request,
            lambda limit: history.list_versions(spider, before=before, limit=limit),
            lambda version: version.number,
            lambda version: _summary(version, current),
        )

    def post(self, request: Request, name: str) -> Response:
        body = body_of(request, rules=(dict, str), note=str, based_on=int, canary=bool, params=dict)
        spider, text, user = spider_or_404(name), rules_text(body), cast(User, request.user)
        note, based_on = body.get("note", ""), body.get("based_on")
        if body.get("canary"):
            canary = start_canary(spider, text, user, params=body.get("params"), note=note, based_on=based_on)
            return _whole(canary.version, 201)
        if "params" in body:
            raise BadInput("params", 'params are for a canary\'s run. Add "canary": true, or leave them out.')
        return _whole(save_spider(text, user, spider, based_on=based_on, note=note), 201)


class VersionDetail(APIView):
    def get(self, request: Request, name: str, version: int) -> Response:
        return _whole(history.version_or_404(spider_or_404(name), version))


class Diff(APIView):
    def get(self, request: Request, name: str, version: int) -> Response:
        new = history.version_or_404(spider_or_404(name), version)
        usual = (history.predecessor(new) or new).number
        old = history.version_or_404(
            new.spider, int(number(request.GET, "from", default=usual, least=1, most=history.MAX_NUMBER))
        )
        return Response({"from": old.number, "to": new.number, "diff": diffs.unified(old, new)})


class Rollback(APIView):
    def post(self, request: Request, name: str, version: int) -> Response:
        body, old = body_of(request, note=str, based_on=int), history.version_or_404(spider_or_404(name), version)
        return _whole(history.roll_back(old, cast(User, request.user), **body), 201)


class Replay(APIView):
    def post(self, request: Request, name: str) -> Response:
        body, spider, run = body_of(request, rules=(dict, str), run=int), spider_or_404(name), None
        if "run" in body and (run := spider.runs.filter(pk=body["run"]).first()) is None:
            raise BadInput("run", f"{name} has no run {body['run']}. Leave `run` out for the last one.")
        return Response(effect_of(rules_text(body), spider, run).as_json())


class Backfill(APIView):
    def get(self, request: Request, name: str) -> Response:
        return Response(backfill.plan_backfill(spider_or_404(name)).as_json())

    def post(self, request: Request, name: str) -> Response:
        body = body_of(request, fetches_missing=bool)
        runs = backfill.start_backfill(spider_or_404(name), cast(User, request.user), **body)
        return Response({"runs": [run_as_json(run, "") for run in runs]}, 201)
