from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from webcrawl.errors import Conflict
from webcrawl.rules.errors import RulesError
from webcrawl.rules.loading import load_rules
from webcrawl.rules.values import clean_text
from webcrawl.web.query import MAX_ID, BadInput, id_cursor
from webcrawl_schedules import form, history, plain, services
from webcrawl_schedules.lookups import schedule_or_404
from webcrawl_schedules.models import Schedule
from webcrawl_schedules.timing import zone_names
from webcrawl_spiders.lookups import spider_or_404
from webcrawl_spiders.models import Spider
from webcrawl_spiders.services import server_spiders

SCHEDULES_PER_PAGE = 50
FIRINGS_PER_PAGE = 50
SHOWN_SIBLINGS = 10


def schedule_list(request: HttpRequest) -> HttpResponse:
    search = clean_text(request.GET.get("q", "")).strip()
    found = Schedule.objects.filter(spider__name__icontains=search).order_by("spider__name", "pk")
    page = Paginator(found, SCHEDULES_PER_PAGE).get_page(request.GET.get("page"))
    schedules = history.with_last_firings(found[max(0, page.start_index() - 1) : page.end_index()])
    return render(request, "schedules/list.html", {"schedules": schedules, "page": page, "search": search})


def schedule_detail(request: HttpRequest, schedule_id: int) -> HttpResponse:
    schedule = schedule_or_404(schedule_id)
    firings = history.firings_before(schedule, id_cursor(request.GET, default=MAX_ID), FIRINGS_PER_PAGE + 1)
    context = {
        "schedule": schedule,
        "times": [] if schedule.paused else form.in_zone(schedule.next_times, schedule.timezone),
        "firings": firings[:FIRINGS_PER_PAGE],
        "cursor": firings[-2].pk if len(firings) > FIRINGS_PER_PAGE else None,
        "kept": history.MAX_FIRINGS,
    }
    return render(request, "schedules/detail.html", context)


def new(request: HttpRequest) -> HttpResponse:
    if name := clean_text(request.GET.get("spider", "")):
        return _edit(request, spider_or_404(name), None)
    names = list(server_spiders().order_by("name").values_list("name", flat=True))
    return render(request, "schedules/choose.html", {"names": names})


def edit(request: HttpRequest, schedule_id: int) -> HttpResponse:
    schedule = schedule_or_404(schedule_id)
    return _edit(request, schedule.spider, schedule)


def _edit(request: HttpRequest, spider: Spider, schedule: Schedule | None) -> HttpResponse:
    defaults, saved = load_rules(spider.latest_version().text).rules.params, schedule.params if schedule else {}
    choices, problem = plain.choices_of(schedule.timing) if schedule else plain.DEFAULTS, ""
    if request.method == "POST":
        choices = form.posted_choices(request.POST)
        try:
            timing, params = plain.timing_of(choices), form.posted_params(defaults, saved, request.POST)
            if schedule:
                return redirect("schedule", services.change_schedule(schedule, timing=timing, params=params).pk)
            return redirect("schedule", services.create_schedule(spider, timing, params).pk)
        except (BadInput, RulesError, Conflict) as error:
            problem = str(error)
    context: dict[str, Any] = {
        "spider": spider,
        "schedule": schedule,
        "schedules": [] if schedule else history.with_last_firings(spider.schedules.order_by("pk")[:SHOWN_SIBLINGS]),
        "choices": choices,
        "problem": problem,
        "preview": form.preview(choices, schedule),
        "params": form.param_fields(defaults, saved, request.POST),
        "undeclared": [name for name in saved if name not in defaults],
        "kinds": plain.KINDS,
        "days": plain.DAYS,
        "units": plain.UNITS,
        "zones": zone_names().values(),
    }
    return render(request, "schedules/form.html", context, status=400 if problem else 200)


def preview(request: HttpRequest, schedule_id: int | None = None) -> HttpResponse:
    schedule = Schedule.objects.filter(pk=schedule_id).first() if schedule_id else None
    shown = form.preview(form.posted_choices(request.GET), schedule)
    return render(request, "schedules/_preview.html", {"preview": shown})


@require_POST
def pause(request: HttpRequest, schedule_id: int, paused: bool) -> HttpResponse:
    schedule = schedule_or_404(schedule_id)
    try:
        services.change_schedule(schedule, paused=paused)
    except Conflict as error:
        messages.error(request, str(error))
    match request.POST.get("back"):
        case "list":
            return redirect(f"/schedules/?{request.GET.urlencode()}".rstrip("?"))
        case "spider":
            return redirect("spider", schedule.spider.name)
    return redirect("schedule", schedule_id)


def delete(request: HttpRequest, schedule_id: int) -> HttpResponse:
    schedule = schedule_or_404(schedule_id)
    if request.method != "POST":
        return render(request, "schedules/delete.html", {"schedule": schedule})
    services.delete_schedule(schedule)
    messages.success(request, f"Deleted the schedule of {schedule.spider.name}.")
    return redirect("schedules")
