from typing import Any, cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ValidationError

from webcrawl.demo.shop import URL as DEMO_URL
from webcrawl.errors import Conflict
from webcrawl.rules.editing.draft import EditError
from webcrawl.rules.errors import PageError, RulesError
from webcrawl.rules.loading import load_rules
from webcrawl.rules.redacting import without_secrets
from webcrawl.rules.values import clean_text
from webcrawl.rules.yaml_text import parse_yaml
from webcrawl.web.query import BadInput, number
from webcrawl_accounts.audit.recording import reword
from webcrawl_accounts.models import User
from webcrawl_runs.services import start_run
from webcrawl_spiders import previews, services
from webcrawl_spiders.editor import actions, starting
from webcrawl_spiders.editor.drawing import TABLE_ROWS, draw
from webcrawl_spiders.editor.stage import View
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_versions.canary import start_canary
from webcrawl_versions.history import MAX_NUMBER, version_or_404

TEST_PAGES = 3
TEST_LINKS = 8


class Message(BaseModel):
    text: str
    view: View
    action: actions.Action | None = None
    fresh: bool = False


def editor(request: HttpRequest, name: str | None = None) -> HttpResponse:
    spider = spider_or_404(name) if name else None
    version = spider.latest_version() if spider else None
    context: dict[str, Any] = {"spider": spider, "demo_url": DEMO_URL, "text": "", "based_on": 0}
    if version:
        context |= {"text": version.text, "based_on": version.number}
    if spider and "from" in request.GET and cast(User, request.user).can_edit:
        earlier = version_or_404(spider, int(number(request.GET, "from", default=0, least=1, most=MAX_NUMBER)))
        context |= {"text": earlier.text, "unsaved": True}
    is_saving = request.method == "POST" and "as_draft" not in request.POST
    if "as_draft" in request.POST:
        reword(request, "Open a repair in the editor, without saving it")
        based_on = int(number(request.POST, "based_on", default=0, least=0, most=2**31))
        context |= {"text": clean_text(request.POST.get("rules", "")), "based_on": based_on, "unsaved": True}
    if is_saving:
        user, text = cast(User, request.user), clean_text(request.POST.get("rules", ""))
        based_on = int(number(request.POST, "based_on", default=0, least=0, most=2**31))
        note = clean_text(request.POST.get("note", ""))
        try:
            text = starting.renamed(text, clean_text(request.POST.get("call_it", "")))
            if spider and "canary" in request.POST:
                saved = start_canary(spider, text, user, based_on=based_on, note=note).version
            else:
                saved = services.save_spider(text, user, spider, based_on=based_on, note=note)
        except (RulesError, EditError, Conflict) as error:
            messages.error(request, f"Not saved. {str(error).splitlines()[0]}")
            # Now told of the newest version, a second save replaces it.
            context |= {"text": text, "note": note, "unsaved": True}
        else:
            for remark in saved.notes:
                messages.info(request, remark)
            if saved.is_candidate:
                return redirect(reverse("versions", args=[saved.spider.name], query={"to": saved.number}))
            try:
                if "run" in request.POST:
                    return redirect("run", start_run(saved, {}, user).pk)
                messages.success(request, f"Saved as version {saved.number}.")
            except (RulesError, Conflict) as error:
                messages.error(request, f"Saved as version {saved.number}, but the run did not start. {error}")
            return redirect("edit-spider", saved.spider.name)
    is_python = version and "python" in parse_yaml(version.text).data
    return render(
        request,
        f"spiders/{'python' if is_python else 'editor'}.html",
        context,
        status=400 if is_saving else 200,
    )


def message_in(request: HttpRequest) -> Message:
    try:
        return Message.model_validate_json(request.body)
    except ValidationError as error:
        raise BadInput(None, "The editor is out of date. Reload the page.") from error


@require_POST
def edit(request: HttpRequest) -> HttpResponse:
    message = message_in(request)
    text, view, notes, refusal = message.text, message.view, [], ""
    try:
        if message.action:
            done = actions.apply(text, view, message.action)
            text, view, notes = done.text, done.view, done.notes
        elif message.fresh:
            text = starting.with_proposal(text, fresh=True)
    except RulesError as error:
        refusal = (
            error.problems[0].message if not error.problems[0].line else f"Mend the rules first. {error.problems[0]}"
        )
    except (EditError, PageError) as error:
        refusal = str(error)
    return JsonResponse(draw(text, view, fresh=message.fresh) | {"notes": notes, "refusal": refusal})


@require_POST
def test_run(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {}
    name = None
    try:
        loaded = load_rules(message_in(request).text)
        name = loaded.rules.name
        shown = previews.preview_plans(loaded.plans(), pages=range(TEST_PAGES), links=TEST_LINKS)
        whole = [record for record in shown.records if not record.lost_fields] or shown.records
        context = {"preview": shown, "columns": list(shown.tally.filled), "rows": [(r, "") for r in whole[:TABLE_ROWS]]}
    except RulesError as error:
        context["problems"] = error.problems
    except PageError as error:
        context["error"] = error
    return JsonResponse(
        {
            "html": render_to_string("spiders/editor/preview.html", context | {"is_test": True}),
            "can_save": "problems" not in context,
            "name": name or "",
        }
    )


def export(request: HttpRequest, name: str) -> HttpResponse:
    text = without_secrets(spider_or_404(name).latest_version().text)
    attachment = content_disposition_header(True, f"{name}.yaml") or ""
    return HttpResponse(text, "application/yaml; charset=utf-8", headers={"Content-Disposition": attachment})
