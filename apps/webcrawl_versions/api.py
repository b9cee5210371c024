from typing import cast

from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.rules.redacting import without_secrets
from webcrawl.web.calls import call, listing
from webcrawl.web.query import MAX_ID, BadInput, id_cursor
from webcrawl.web.shapes import Listing
from webcrawl_accounts.models import User
from webcrawl_runs.shapes import run_as_json
from webcrawl_spiders.api import rules_text
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.models import Version
from webcrawl_spiders.services import save_spider
from webcrawl_versions import backfill, diffs, history, shapes
from webcrawl_versions.canary import start_canary
from webcrawl_versions.effects import effect_of
from webcrawl_versions.shapes import VersionSummary, WholeVersion


def _summary(version: Version, current: int) -> VersionSummary:
    canary = getattr(version, "canary", None)
    return {
        "number": version.number,
        "current": version.number == current,
        "note": version.note or None,
        "created_by": version.created_by.username if version.created_by else None,
        "created_at": version.created_at,
        "canary": {"state": canary.state, "run": canary.run_id, "reason": canary.reason or None} if canary else None,
    }


def _whole(version: Version) -> WholeVersion:
    summary = _summary(version, version.spider.latest_version().number)
    notes = {"notes": version.notes} if version.notes else {}
    return cast(WholeVersion, {**summary, "yaml": without_secrets(version.text), **notes})


class VersionList(APIView):
    @call("listVersions")
    def get(self, request: Request, name: str) -> Listing[VersionSummary]:
        """List a spider's versions, newest first."""
        spider, before = spider_or_404(name), id_cursor(request.GET, default=MAX_ID)
        current = spider.latest_version().number
        return listing(
            request,
            lambda limit: history.list_versions(spider, before=before, limit=limit),
            lambda version: version.number,
            lambda version: _summary(version, current),
        )

    @call("createVersion", status=201)
    def post(self, request: Request, name: str, body: shapes.NewVersion) -> WholeVersion:
        """Save rules as a new version, or as a canary."""
        spider, text, user = spider_or_404(name), rules_text(body), cast(User, request.user)
        note, based_on = body.get("note", ""), body.get("based_on")
        if body.get("canary"):
            canary = start_canary(spider, text, user, params=body.get("params"), note=note, based_on=based_on)
            return _whole(canary.version)
        if "params" in body:
            raise BadInput("params", 'params are for a canary\'s run. Add "canary": true, or leave them out.')
        return _whole(save_spider(text, user, spider, based_on=based_on, note=note))


class VersionDetail(APIView):
    @call("getVersion")
    def get(self, request: Request, name: str, version: int) -> WholeVersion:
        """Read a version."""
        return _whole(history.version_or_404(spider_or_404(name), version))


class Diff(APIView):
    @call("diffVersions")
    def get(self, request: Request, name: str, version: int, query: shapes.DiffQuery) -> shapes.VersionDiff:
        """Compare a version's text with the one before it, or with `from`."""
        new = history.version_or_404(spider_or_404(name), version)
        old = history.version_or_404(new.spider, query.get("from", (history.predecessor(new) or new).number))
        return {"from": old.number, "to": new.number, "diff": diffs.unified(old, new)}


class Rollback(APIView):
    @call("rollBackToVersion", status=201)
    def post(self, request: Request, name: str, version: int, body: shapes.VersionNote) -> WholeVersion:
        """Save an old version's rules as a new version."""
        old = history.version_or_404(spider_or_404(name), version)
        return _whole(history.roll_back(old, cast(User, request.user), **body))


class Replay(APIView):
    @call("replayRules")
    def post(self, request: Request, name: str, body: shapes.ReplayRequest) -> shapes.EditEffect:
        """See what an edit would change, on stored pages. Nothing is fetched or saved."""
        spider, run = spider_or_404(name), None
        if "run" in body and (run := spider.runs.filter(pk=body["run"]).first()) is None:
            raise BadInput("run", f"{name} has no run {body['run']}. Leave `run` out for the last one.")
        return cast(shapes.EditEffect, effect_of(rules_text(body), spider, run).as_json())


class Backfill(APIView):
    @call("planBackfill")
    def get(self, request: Request, name: str) -> shapes.BackfillPlan:
        """See what a backfill would do."""
        return cast(shapes.BackfillPlan, backfill.plan_backfill(spider_or_404(name)).as_json())

    @call("startBackfill", status=201)
    def post(self, request: Request, name: str, body: shapes.BackfillRequest) -> shapes.StartedRuns:
        """Read stored pages again with the current rules, to fill in new fields."""
        runs = backfill.start_backfill(spider_or_404(name), cast(User, request.user), **body)
        return {"runs": [run_as_json(run, "") for run in runs]}
