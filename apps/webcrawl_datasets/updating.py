"""Makes a dataset's next generation from a run, in short transactions. Nobody sees it until `publish`."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.db import transaction
from xxhash import xxh3_128_digest

from webcrawl.db.statements import load_statements
from webcrawl.errors import Conflict
from webcrawl.rules.values import content_digest, dump_json
from webcrawl_datasets import pairing
from webcrawl_datasets.models import Dataset, Revision, Update
from webcrawl_datasets.pairing import CHUNK, Found, Pair, Standing
from webcrawl_datasets.rekeying import rekey, set_apart
from webcrawl_datasets.strays import Strays
from webcrawl_runs.models import Run

SQL = load_statements(__file__)
Kind = Revision.Kind


class Interrupted(Conflict):
    """Nothing was published, and the work can be begun again."""


class Generation:
    def __init__(self, run: Run, key: list[str], *, is_complete: bool, must_stop: Callable[[], bool] = bool) -> None:
        """Takes the dataset over from anyone who was writing it."""
        self.run = run
        self.key = key
        self.is_complete = is_complete
        self.must_stop = must_stop
        self.counts: Counter[str] = Counter()
        self.progress: dict[str, Any] = {}
        """Further columns of the dataset to set."""
        self.at = time.time()
        self.writer = uuid.uuid4().hex
        self.dataset, _ = Dataset.objects.update_or_create(
            spider_id=run.spider_id, name=run.dataset, defaults={"writer": self.writer, "params": run.params}
        )
        self.born = self.dataset.generation + 1
        self.is_rekeyed = self.dataset.key in (None, key)

    def write(self, *, filtered_by: set[str]) -> None:
        """Raises Interrupted. Outside any transaction."""
        self.filtered_by = filtered_by
        self._clear_unpublished()
        if not self.is_rekeyed:
            self.is_rekeyed = rekey(self.dataset, self.run, self.key, self._writing) or self.is_complete
        strays = Strays(self.run, self.key)
        paired = pairing.pairs(strays.others(pairing.found_in(self.run)), pairing.standing_in(self.dataset))
        last_key = b""
        while chunk := list(islice(paired, CHUNK)):
            twins: list[Standing] = []
            unmet: list[Standing] = []
            for item, record in chunk:
                if record and not item:
                    (twins if record.key == last_key else unmet).append(record)
                last_key = record.key if record else last_key
            claimed = strays.claim(unmet)
            gone = [record for record in unmet if record.id not in claimed and self.is_complete]
            self._write([(item, record) for item, record in chunk if item] + list(claimed.values()), gone, twins)
            if len(chunk) == CHUNK and self.must_stop():
                raise Interrupted("The dataset's update was stopped.")
        for at in range(0, len(unclaimed := strays.unclaimed()), CHUNK):
            self._write([(item, None) for item in unclaimed[at : at + CHUNK]], [], [])

    def publish(self) -> Update:
        """Inside the transaction that accepts the run. Raises Interrupted."""
        dataset, counts, columns = self._lock(), self.counts, list(self.run.report.tally.filled)
        dataset.generation, dataset.run_id, dataset.updated_at = self.born, self.run.pk, self.at
        dataset.count += counts[Kind.ADDED] - counts[Kind.REMOVED] - counts[Kind.MERGED]
        dataset.columns = list(dict.fromkeys([*columns, *([] if self.is_complete else dataset.columns)]))
        dataset.key = self.key if self.is_rekeyed else dataset.key
        dataset.complete_at = self.at if self.is_complete else dataset.complete_at
        vars(dataset).update(self.progress)
        dataset.save()
        figures = {kind.value: counts[kind] for kind in (Kind.ADDED, Kind.CHANGED, Kind.REMOVED)}
        return dataset.updates.create(generation=self.born, run_id=self.run.pk, at=self.at, **figures)

    def _lock(self) -> Dataset:
        if dataset := Dataset.objects.select_for_update().filter(pk=self.dataset.pk, writer=self.writer).first():
            return dataset
        raise Interrupted("Another run is updating the same dataset. Try again when it has ended.")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with transaction.atomic():
            self._lock()
            yield

    def _clear_unpublished(self) -> None:
        left = Revision.objects.filter(dataset=self.dataset, born=self.born)
        while rows := list(left.values_list("id", "previous_id")[:CHUNK]):
            with self._writing():
                SQL["retire"]([(previous,) for _, previous in rows if previous], born=None)
                Revision.objects.filter(id__in=[row[0] for row in rows]).delete()

    def _write(self, met: list[Pair], gone: list[Standing], twins: list[Standing]) -> None:
        added = Kind.ADDED.value
        # A new row that a filter could not judge, for want of its page, waits for a run that can.
        new = [
            (item.id, item.key, added, None, None, None, None, bool(item.lost_json))
            for item, record in met
            if item and not record and (not item.lost_json or self.filtered_by.isdisjoint(item.lost))
        ]
        known = [(item, record) for item, record in met if item and record]
        changed, restated = self._compare([
            (item, record) for item, record in known if item.digest != record.digest or record.is_incomplete
        ])  # fmt: skip
        seen = [] if self.is_complete else [(record.id,) for _, record in known]
        if not (new or changed or restated or seen or gone or twins):
            return
        with self._writing():
            SQL["add"](sorted([*new, *changed]), dataset=self.dataset.pk, born=self.born, spider=self.run.spider_id)
            set_apart(twins)
            for kind, records in ((Kind.REMOVED, gone), (Kind.MERGED, twins)):
                SQL["remove"]([(one.id,) for one in records], born=self.born, kind=kind.value, run=self.run.pk)
            SQL["retire"]([(row[3],) for row in changed] + [(one.id,) for one in gone + twins], born=self.born)
            SQL["restate"](restated)
            SQL["see"](seen, now=self.at)
        self.counts.update(
            {Kind.ADDED: len(new), Kind.CHANGED: len(changed), Kind.REMOVED: len(gone), Kind.MERGED: len(twins)}
        )

    def _compare(self, unlike: list[tuple[Found, Standing]]) -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]]]:
        """A field whose page failed keeps its last known value, and the order of an object's keys is no change."""
        now, before = (
            pairing.item_data(self.run, (pair[0] for pair in unlike)),
            pairing.revision_data(pair[1] for pair in unlike),
        )
        first_seen = {row[0]: row[1] for row in SQL["first_seen"]([(record.id,) for _, record in unlike])}
        changed, restated = [], []
        for item, record in unlike:
            data, old = now[item.id], before[record.id]
            data |= {name: old[name] for name in item.lost if name in old}
            merged = dump_json(data) if item.lost_json else None
            digest = xxh3_128_digest(merged.encode()) if merged else item.digest
            is_incomplete = bool(item.lost_json and record.is_incomplete)
            if content_digest(data) != content_digest(old):
                past = record.id, first_seen[record.id]
                changed.append((item.id, record.key, Kind.CHANGED.value, *past, merged, digest, is_incomplete))
            elif (digest, is_incomplete) != (record.digest, record.is_incomplete):
                restated.append((record.id, digest, is_incomplete))
        return changed, restated
