"""One attempt at a delivery: batch by batch, noting after each how far it has come."""

import random
from collections.abc import Iterator
from contextlib import suppress

from django.db.models import Max, Min
from django.db.models.functions import Now

from webcrawl.rules.values import digest, dump_json
from webcrawl_deliveries.connecting import Link
from webcrawl_deliveries.entries import Cursor, Entries, Placed
from webcrawl_deliveries.files import DeliveredFile
from webcrawl_deliveries.leases import Lease, LeaseLost, after
from webcrawl_deliveries.models import Delivery
from webcrawl_deliveries.senders.base import DeliveryError, Entry, FileSender, Refusals, Sender, SetupError

FIRST_WAIT_SECONDS = 2.0
MAX_WAIT_SECONDS = 300
MAX_FAILURES = 1000
"""In a row, which takes three days."""
MAX_REFUSALS_KEPT = 100
State = Delivery.State


def attempt(delivery_id: int, *, only_if_due: bool = True) -> None:
    if not (lease := Lease(delivery_id)).take(only_if_due=only_if_due):
        return
    with suppress(LeaseLost, Delivery.DoesNotExist), lease.kept():
        delivery = Delivery.objects.select_related("spider", "update__dataset").get(pk=delivery_id)
        try:
            _Attempt(delivery, lease).send()
        except DeliveryError as error:
            _note_failure(delivery, lease, error)
        else:
            state = State.PARTIAL if delivery.refused else State.DELIVERED
            lease.write(state=state, holder="", error="", sent=delivery.sent, finished_at=Now())


def wait_seconds(failures: int, asked: float, chance: float) -> float:
    own = min(MAX_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2.0 ** min(failures - 1, 20))
    return max(own * (0.8 + 0.2 * chance), min(asked, 3600))


def _note_failure(delivery: Delivery, lease: Lease, error: DeliveryError) -> None:
    failures = delivery.failures + 1
    noted = {"holder": "", "error": str(error), "failures": failures}
    if not delivery.foreground and (isinstance(error, SetupError) or failures >= MAX_FAILURES):
        lease.write(**noted, state=State.FAILED, finished_at=Now())
    else:
        lease.write(
            **noted, state=State.WAITING, due_at=after(wait_seconds(failures, error.wait_seconds, random.random()))
        )


def batches(entries: Placed, max_records: int, max_bytes: int) -> Iterator[tuple[Cursor, list[Entry]]]:
    """Each with the place after it. Removals from a mirror and writes to it are never in one."""
    batch: list[Entry] = []
    size, last = 0, [None]
    for cursor, entry in entries:
        if batch and (len(batch) == max_records or size + entry.size > max_bytes or cursor[0] != last[0]):
            yield last, batch
            batch, size = [], 0
        batch.append(entry)
        size, last = size + entry.size, cursor
    if batch:
        yield last, batch


class _Attempt:
    def __init__(self, delivery: Delivery, lease: Lease) -> None:
        self.delivery, self.lease = delivery, lease
        try:
            self.output = delivery.output
        except ValueError:
            raise SetupError(f"The plug-in {delivery.settings['type']} is not installed here. Install it.") from None
        self.link = Link(self.output, delivery.spider)

    def send(self) -> None:
        delivery = self.delivery
        if unknown := [name for name in self.output.upsert_keys if delivery.columns and name not in delivery.columns]:
            raise SetupError(f"`upsert_keys` names {unknown[0]!r}, which is not a field. Correct it.")
        if delivery.is_download:
            self._find_start(is_mirror=False)
            delivery.sent = sum(1 for _ in Entries(delivery).for_file())
            return
        name = digest(delivery.pk, delivery.created_at.isoformat()).hex()[:16]
        with self.link.sender(run_id=delivery.run_id, delivery=name, columns=delivery.columns) as sender:
            self._find_start(is_mirror=(is_mirror := sender.keeps_records and self.output.mode != "insert"))
            if is_mirror and (keys := self._new_keys()):
                sender.rekey(keys)
            if isinstance(sender, FileSender):
                self._store(sender)
            else:
                self._send_batches(sender, is_mirror)

    def _find_start(self, *, is_mirror: bool) -> None:
        """From the last delivery that arrived, so that one which failed leaves no gap."""
        delivery, generation = self.delivery, self.delivery.update.generation
        if delivery.since is not None:
            return
        ours = Delivery.objects.filter(target=delivery.target, update__dataset=delivery.update.dataset_id)
        arrived = ours.filter(state__in=Delivery.ARRIVED).aggregate(at=Max("update__generation"))["at"]
        first = 1 if is_mirror else ours.aggregate(at=Min("update__generation"))["at"] or generation
        delivery.since = min(arrived or first - 1, generation - 1)
        self.lease.write(since=delivery.since)

    def _new_keys(self) -> list[str]:
        """Empty unless they differ from those of the last delivery that arrived."""
        delivery = self.delivery
        last = (
            delivery.spider.deliveries.filter(target=delivery.target, state__in=Delivery.ARRIVED).order_by("pk").last()
        )
        keys: list[str] = self.output.upsert_keys or delivery.key
        return keys if last and keys != (last.settings.get("upsert_keys") or last.key) else []

    def _store(self, sender: FileSender) -> None:
        file = DeliveredFile(self.delivery)

        def content() -> Iterator[bytes]:
            yield from file.content()
            self.lease.write()  # A dataset that was deleted meanwhile has only seemed to end.

        sender.store(file.name, content(), file.media_type)
        self.delivery.sent = file.count

    def _send_batches(self, sender: Sender, is_mirror: bool) -> None:
        delivery, entries = self.delivery, Entries(self.delivery)
        if sender.is_replacing:
            delivery.cursor, delivery.sent, delivery.refused, delivery.refusals = None, 0, 0, []
        sender.begin()
        placed = entries.for_mirror(delivery.cursor) if is_mirror else entries.for_log(delivery.cursor)
        most = min(self.output.batch_size or sender.max_records, sender.max_records)
        for delivery.cursor, batch in batches(placed, most, sender.max_bytes):
            write = sender.remove if is_mirror and batch[0].kind == "removed" else sender.write
            self._note(batch, write(batch) or {})
            delivery.failures *= sender.is_replacing  # Progress counts, unless the next attempt loses it.
            noted = ("cursor", "sent", "refused", "refusals", "failures")
            self.lease.write(**{name: getattr(delivery, name) for name in noted}, error="")
        self.lease.write()
        sender.finish()

    def _note(self, batch: list[Entry], refusals: Refusals) -> None:
        delivery, refused = self.delivery, [entry for entry in batch if entry.id in refusals]
        delivery.sent += len(batch) - len(refused)
        delivery.refused += len(refused)
        delivery.refusals += [
            {
                "record": dump_json(one.match or one.data)[:200],
                "url": one.url,
                "error": self.link.scrub(refusals[one.id]),
            }
            for one in refused[: MAX_REFUSALS_KEPT - len(delivery.refusals)]
        ]
