from itertools import islice
from typing import Any, cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.errors import RulesError
from webcrawl.web.query import MAX_ID, id_cursor, number
from webcrawl_accounts.models import User
from webcrawl_spiders.editor.views import message_in
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_versions import history
from webcrawl_versions.backfill import start_backfill
from webcrawl_versions.diffs import diff_lines
from webcrawl_versions.effects import effect_of

VERSIONS_PER_PAGE = 30
SHOWN_LINES = 2000


def versions(request: HttpRequest, name: str) -> HttpResponse:
    spider = spider_or_404(name)
    before, current = id_cursor(request.GET, default=MAX_ID), spider.latest_version()
    listed = history.list_versions(spider, before=before, limit=VERSIONS_PER_PAGE + 1)
    shown = history.version_or_404(spider, _number(request.GET, "to") or (listed[0] if listed else current).number)
    old = history.version_or_404(spider, at) if (at := _number(request.GET, "from")) else history.predecessor(shown)
    lines = list(islice(diff_lines(old, shown), SHOWN_LINES + 1))
    context = {
        "spider": spider,
        "current": current,
        "versions": listed[:VERSIONS_PER_PAGE],
        "cursor": before if before != MAX_ID else None,
        "older": listed[VERSIONS_PER_PAGE - 1].number if len(listed) > VERSIONS_PER_PAGE else None,
        "is_trying": any(hasattr(one, "canary") and one.canary.state == "trying" for one in listed),
        "shown": shown,
        "old": old,
        "lines": lines[:SHOWN_LINES],
        "is_cut": len(lines) > SHOWN_LINES,
    }
    return render(request, "versions/list.html", context)


def _number(query: Any, name: str) -> int:
    return int(number(query, name, default=0, least=0, most=history.MAX_NUMBER))


@require_POST
def rollback(request: HttpRequest, name: str, version: int) -> HttpResponse:
    old = history.version_or_404(spider_or_404(name), version)
    try:
        new = history.roll_back(old, cast(User, request.user), based_on=_number(request.POST, "based_on") or None)
    except (RulesError, Conflict) as error:
        messages.error(request, f"Version {old.number} was not restored. {error}")
        return redirect("versions", name)
    renamed = f" The spider is named {new.spider.name} again." if new.spider.name != name else ""
    messages.success(request, f"Version {old.number} is restored, as version {new.number}.{renamed}")
    return redirect("versions", new.spider.name)


@require_POST
def replay(request: HttpRequest, name: str) -> HttpResponse:
    context: dict[str, Any]
    try:
        context = {
            "effect": effect_of(message_in(request).text, spider_or_404(name)),
            "example_columns": ["before", "after", "url"],
        }
    except Conflict as error:
        context = {"obstacle": str(error)}
    except RulesError:
        context = {"obstacle": "The rules have problems, so they were not compared."}
    return JsonResponse({"html": render_to_string("versions/_effect.html", context)})


@require_POST
def backfill(request: HttpRequest, name: str) -> HttpResponse:
    try:
        runs = start_backfill(spider_or_404(name), cast(User, request.user), fetches_missing="fetch" in request.POST)
    except (RulesError, Conflict) as error:
        messages.error(request, f"The backfill did not start. {error}")
        return redirect("versions", name)
    return redirect("run", runs[0].pk) if len(runs) == 1 else redirect("spider", name)
