"""What a run can take from those before it: their pages, the dataset's keys, and `{since}`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from webcrawl.db.statements import load_statements
from webcrawl.engine.conditions import Earlier
from webcrawl.engine.frontier import Page
from webcrawl.engine.unpacking import zstd
from webcrawl.rules.increments import KNOWN
from webcrawl.rules.schema import Rules
from webcrawl.rules.values import load_json
from webcrawl_crawling.replaying import Replay
from webcrawl_datasets.models import Dataset
from webcrawl_runs.bodies import BATCHED_BYTES, BodyReader
from webcrawl_runs.models import Run
from webcrawl_runs.services import same_dataset

SQL = load_statements(__file__)
_CONSIDERED_RUNS = 5


class History:
    def __init__(self, run: Run, rules: Rules) -> None:
        self.run = run
        self.bodies = BodyReader(run.spider_id)
        self.earlier: Run | None = None
        self.replay = Replay(run, run.replays) if run.replays else None
        if rules.runtime.reuse_pages and not (run.is_full or run.replays):
            ended = same_dataset(run).filter(pk__lt=run.pk, done__gt=0).order_by("-pk").only("done", "version_id")
            recent = list(ended[:_CONSIDERED_RUNS])
            # The newest, unless it was cut short.
            self.earlier = next((one for one in recent if one.done * 2 >= max(other.done for other in recent)), None)
        self.dataset = dataset = dataset_to_go_on_from(run, rules)
        if dataset and not run.replays:
            # No key is known after a run that lost pages, since what it missed may lie past them.
            run.went_on_from = [dataset.since, 0 if dataset.has_gaps else dataset.generation]
            Run.objects.filter(pk=run.pk).update(went_on_from=run.went_on_from)
        start: list[Any] = run.went_on_from if dataset and run.went_on_from else [None, 0]
        self.since, self.generation = start

    def annotate(self, pages: list[Page]) -> None:
        if self.replay:
            self.replay.annotate(pages)
        if self.earlier is None:
            return
        # Other rules may send other headers, for which the site has another page under the same validator.
        may_ask = self.earlier.version_id == self.run.version_id
        found = {}
        for request, url, about, digest, memo, dictionary_id, data in SQL["earlier_pages"](
            [(page.digest,) for page in pages],
            run=self.earlier.pk,
            spider=self.run.spider_id,
            largest=BATCHED_BYTES if may_ask else 0,
        ):
            if dictionary_id is None:
                continue
            moved_to, content_type, link, validator = load_json(about)
            unpack = (
                partial(zstd.decompress, data, self.bodies.dictionary(dictionary_id)) if data and validator else None
            )
            found[request] = Earlier(
                moved_to or url, content_type, link, validator if may_ask else None, digest, memo, unpack
            )
        for page in pages:
            page.earlier = found.get(page.digest)

    def known(self, marks: list[bytes]) -> Mapping[bytes, bytes]:
        if self.dataset is None or not self.generation:
            return {}
        keys = [(mark.removeprefix(KNOWN),) for mark in marks if mark.startswith(KNOWN)]
        found = SQL["known_keys"](keys, dataset=self.dataset.pk, generation=self.generation)
        return {KNOWN + key: b"" for (key,) in found}


def dataset_to_go_on_from(run: Run, rules: Rules) -> Dataset | None:
    """None unless the run is an incremental one."""
    if not rules.incremental or run.is_full:
        return None
    dataset = Dataset.objects.filter(spider_id=run.spider_id, name=run.dataset, generation__gt=0).first()
    return dataset if dataset and dataset.since_field == rules.incremental.field else None
