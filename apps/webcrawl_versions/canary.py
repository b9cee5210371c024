"""A candidate version runs on a small live sample, and becomes current only if the checks pass."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from webcrawl.rules.loading import load_rules
from webcrawl_accounts.models import User
from webcrawl_runs.log import log
from webcrawl_runs.models import Run
from webcrawl_runs.services import start_run
from webcrawl_spiders.models import Spider, Version
from webcrawl_spiders.services import save_candidate
from webcrawl_versions.effects import last_run, params_like
from webcrawl_versions.models import Canary


@transaction.atomic
def start_canary(
    spider: Spider,
    text: str,
    user: User | None,
    *,
    params: Mapping[str, Any] | None = None,
    note: str = "",
    based_on: int | None = None,
) -> Canary:
    """By default with the params of the last run. Raises RulesError or Conflict, and then keeps nothing."""
    version = save_candidate(text, user, spider, based_on=based_on, note=note)
    if params is None and (last := last_run(spider)):
        params = params_like(last, load_rules(version.text))
    run = start_run(version, params or {}, user, is_canary=True)
    return Canary.objects.create(version=version, run=run, based_on=spider.latest_version().number)


def conclude(run: Run) -> None:
    """Inside the transaction that ends a canary's run."""
    if (canary := Canary.objects.filter(run=run, outcome="").first()) is None:
        return
    # The lock that orders saves.
    current = Spider.objects.select_for_update(no_key=True).get(pk=run.spider_id).latest_version().number
    if run.state not in Run.ACCEPTED:
        canary.outcome, canary.reason = Canary.Outcome.REJECTED, run.reason
    elif current != canary.based_on:
        canary.outcome = Canary.Outcome.OVERTAKEN
        canary.reason = f"The checks passed, but version {current} was saved meanwhile."
    else:
        canary.outcome, canary.reason = Canary.Outcome.PROMOTED, "The checks passed on a sample."
        Version.objects.filter(pk=run.version_id).update(is_candidate=False)
    canary.save()
    verb = "is now" if canary.outcome == Canary.Outcome.PROMOTED else "did not become"
    log(run.pk, "info", f"Version {run.version.number} {verb} the current one. {canary.reason}")
