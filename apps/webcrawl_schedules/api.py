from itertools import islice

from django.utils import timezone
from rest_framework.request import Request
from rest_framework.views import APIView

from webcrawl.rules.errors import excerpt
from webcrawl.web.calls import by_id, call, listing
from webcrawl.web.query import MAX_ID, BadInput, id_cursor
from webcrawl.web.shapes import Listing, picked
from webcrawl_schedules import history, services
from webcrawl_schedules.lookups import schedule_or_404
from webcrawl_schedules.models import SHOWN_TIMES, Firing, Schedule
from webcrawl_schedules.plain import describe
from webcrawl_schedules.shapes import ScheduleChange, ScheduleFilter, ScheduleTimes, ShownFiring, ShownSchedule
from webcrawl_schedules.timing import Timing, checked_timing
from webcrawl_spiders.services import server_spiders


def _schedule(one: Schedule) -> ShownSchedule:
    timing = {"cron": one.cron or None, "every": one.every_seconds, "next_at": None if one.paused else one.next_at}
    return picked(ShownSchedule, one, spider=one.spider.name, **timing)


def _firing(one: Firing) -> ShownFiring:
    state = one.run.state if one.run else None
    return picked(ShownFiring, one, cause=one.cause or None, reason=one.reason or None, run=one.run_id, run_state=state)


def _timing(body: ScheduleChange) -> Timing:
    return checked_timing(cron=body.get("cron"), every=body.get("every"), timezone=body.get("timezone", "UTC"))


def _change(schedule: Schedule, body: ScheduleChange, timing: Timing | None) -> ShownSchedule:
    if body.get("spider", schedule.spider.name) != schedule.spider.name:
        raise BadInput("spider", "A schedule stays with its spider. Create another for that one.")
    params, paused = body.get("params"), body.get("paused")
    return _schedule(services.change_schedule(schedule, timing=timing, params=params, paused=paused))


class ScheduleList(APIView):
    @call("listSchedules")
    def get(self, request: Request, query: ScheduleFilter) -> Listing[ShownSchedule]:
        """List the schedules."""
        found = Schedule.objects.select_related("spider")
        return by_id(request, found.filter(spider__name=query["spider"]) if "spider" in query else found, _schedule)

    @call("createSchedule", status=201)
    def post(self, request: Request, body: ScheduleChange) -> ShownSchedule:
        """Schedule a spider."""
        if "spider" not in body:
            raise BadInput("spider", 'Say which spider to run: send its name as "spider".')
        if not (spider := server_spiders().filter(name=body["spider"]).first()):
            raise BadInput("spider", f"There is no spider named {excerpt(body['spider'])}. GET spiders/ lists them.")
        params, paused = body.get("params", {}), body.get("paused", False)
        return _schedule(services.create_schedule(spider, _timing(body), params, paused=paused))


class ScheduleDetail(APIView):
    @call("getSchedule")
    def get(self, request: Request, schedule_id: int) -> ShownSchedule:
        """Read a schedule."""
        return _schedule(schedule_or_404(schedule_id))

    @call("replaceSchedule")
    def put(self, request: Request, schedule_id: int, body: ScheduleChange) -> ShownSchedule:
        """Replace a schedule's timing and params."""
        return _change(schedule_or_404(schedule_id), {"params": {}, **body}, _timing(body))

    @call("updateSchedule")
    def patch(self, request: Request, schedule_id: int, body: ScheduleChange) -> ShownSchedule:
        """Change a schedule. What is left out keeps its value."""
        schedule = schedule_or_404(schedule_id)
        kept: ScheduleChange = {"timezone": schedule.timezone}
        if not body.keys() & {"cron", "every"}:
            kept |= {"every": schedule.every_seconds} if schedule.every_seconds else {"cron": schedule.cron}
        return _change(schedule, body, _timing(kept | body) if body.keys() & {"cron", "every", "timezone"} else None)

    @call("deleteSchedule")
    def delete(self, request: Request, schedule_id: int) -> None:
        """Delete a schedule."""
        services.delete_schedule(schedule_or_404(schedule_id))


class SchedulePause(APIView):
    @call("{action}Schedule")
    def post(self, request: Request, schedule_id: int, paused: bool) -> ShownSchedule:
        """{Action} a schedule."""
        return _schedule(services.change_schedule(schedule_or_404(schedule_id), paused=paused))


class ScheduleHistory(APIView):
    @call("listFirings")
    def get(self, request: Request, schedule_id: int) -> Listing[ShownFiring]:
        """List what became of a schedule's times, newest first."""
        schedule, before = schedule_or_404(schedule_id), id_cursor(request.GET, default=MAX_ID)
        return listing(
            request, lambda limit: history.firings_before(schedule, before, limit), lambda one: one.pk, _firing
        )


class SchedulePreview(APIView):
    @call("previewSchedule")
    def post(self, request: Request, body: ScheduleChange) -> ScheduleTimes:
        """Put a timing in words, and give its next times."""
        times = list(islice((timing := _timing(body)).slots_after(timezone.now()), SHOWN_TIMES))
        return {"description": describe(timing), "next_times": times}
