"""Feeds a run from a Redis list. A URL stays in the list until its page is committed."""

import asyncio
import time

from django.conf import settings
from django.db.models import Q

from webcrawl.db.thread import in_database_thread
from webcrawl.engine.crawl import Crawl
from webcrawl.engine.equipment import Equipment
from webcrawl.engine.redis_list import QueueError, RedisList
from webcrawl.rules.errors import excerpt
from webcrawl.rules.schema import Queue
from webcrawl.rules.spider import RulesSpider
from webcrawl.rules.starting import pushed_url
from webcrawl_crawling.frontier import DatabaseFrontier
from webcrawl_crawling.recording import Totals
from webcrawl_runs.leases import CUT_OFF
from webcrawl_runs.models import Page, Run
from webcrawl_runs.services import same_dataset

OPEN_SECONDS = 300.0
"""Then the run takes no more and ends, so that its items are accepted while the list goes on."""
POLL_SECONDS = 0.2
BATCH = 250
_AHEAD_SECONDS = 60
_MAX_AHEAD = 20_000


@in_database_thread
def left_over(run: Run) -> list[str]:
    """The URLs that the dataset's last run took and did not finish, because of a limit or a cancel."""
    earlier = same_dataset(run).filter(pk__lt=run.pk, replays=None, started_at__isnull=False).order_by("-pk")
    if (
        last := next((one for one in earlier.iterator(8) if one.report.is_seeded), None)
    ) is None or not last.report.taken:
        return []
    cut = Q(state__in=Page.WAITING) | Q(state=Page.State.SKIPPED, cause__in=CUT_OFF)
    if not (open_ids := set(last.pages.filter(cut).values_list("id", flat=True))):
        return []
    urls: list[str] = []
    for page_id, parent_id, url in last.pages.order_by("-id").values_list("id", "parent_id", "url").iterator():
        if page_id in open_ids:  # A page comes after the one that led to it.
            open_ids.add(parent_id)
            urls += [url] if parent_id is None else []
    return urls[::-1]


class Intake:
    def __init__(
        self, queue: Queue, spider: RulesSpider, equipment: Equipment, frontier: DatabaseFrontier, crawl: Crawl
    ) -> None:
        self.queue = queue
        self.spider = spider
        self.equipment = equipment
        self.frontier = frontier
        self.crawl = crawl
        self.journal = crawl.visitor.journal

    async def run(self) -> None:
        if not self.frontier.run.report.is_seeded:
            if left := await left_over(self.frontier.run):
                self.journal.log("info", f"Starts with {len(left):,} URLs that the last run took and did not finish.")
            await self._add([url.encode() for url in left], 0)
        urls = RedisList(self.queue, settings.QUEUE_URL, self.equipment)
        try:
            await self.frontier.close_intake(await self._feed(urls))
        finally:
            await urls.close()

    async def _feed(self, urls: RedisList) -> str:
        """Gives the error that stood at the end, if one did."""
        fed_at, trouble, idle = time.monotonic(), "", self.queue.idle_timeout
        while not self.crawl.is_ending and self.frontier.active_seconds < OPEN_SECONDS:
            # Idle only by a look at the list that began after the last page was done, however late that look comes.
            looked_at, was_busy = time.monotonic(), bool(self.crawl.twins or self.crawl.due)
            try:
                has_entries = await urls.peek(1)
                fed_at = time.monotonic() if has_entries or was_busy else fed_at
                taken = has_entries and await self._take(urls)
            except QueueError as error:
                if not error.may_pass:
                    return str(error)
                taken, trouble = False, str(error)
                self.journal.held_up_by = trouble
            else:
                if trouble:
                    trouble = self.journal.held_up_by = ""
            if idle is not None and looked_at - fed_at >= idle:
                break
            if not taken:
                await asyncio.sleep(POLL_SECONDS)
        return trouble

    async def _take(self, urls: RedisList) -> bool:
        totals = await self.frontier.totals()
        if (room := min(BATCH, self._room(totals))) <= 0:
            return False
        # Runs that read one list take turns at it, or two would get the same URLs.
        turn = self.equipment.budget.share(f"queue {self.queue.key}", 1)
        await turn.acquire()
        try:
            await self._add(entries := await urls.peek(room), totals.report.taken)
            await urls.remove(entries)
        finally:
            turn.release()
        return bool(entries)

    def _room(self, totals: Totals) -> int:
        """For about a minute of work, and within the run's limits."""
        runtime, hosts = self.spider.rules.runtime, len(self.crawl.lanes.keys() | self.crawl.due.keys()) or 1
        ahead = max(BATCH * 2, totals.report.recent_rate * _AHEAD_SECONDS)
        if 0 < runtime.rate_limit * _AHEAD_SECONDS < BATCH * 2:
            ahead = (runtime.rate_limit * _AHEAD_SECONDS + 1) * hosts
        rooms = [min(int(ahead), _MAX_AHEAD) - totals.waiting]
        rooms += [runtime.max_pages - totals.discovered] if runtime.max_pages else []
        rooms += [runtime.max_items - totals.items - totals.waiting] if runtime.max_items else []
        return min(rooms)

    async def _add(self, entries: list[bytes], first_index: int) -> None:
        requests = []
        for index, entry in enumerate(entries, first_index):
            if (url := pushed_url(entry)) and (request := self.spider.start_at(url, index)):
                request.context = ""  # So that a URL that a crash left in the list is not another page.
                requests.append(request)
            else:
                text = excerpt(entry.decode(errors="replace"))
                self.journal.log("warning", f"Dropped {text}: it is not a URL that starts with https:// or http://.")
        await self.frontier.seed(requests, taken=len(entries))
        self.crawl.look_again()
