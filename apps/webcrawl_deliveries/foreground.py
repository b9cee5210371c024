"""Deliveries for `webcrawl crawl`, which sends its own. Its lock keeps any other command off them."""

import time
from collections.abc import Callable

from webcrawl.rules.loading import load_rules
from webcrawl.rules.phrases import plural
from webcrawl_deliveries.leases import next_in_turn
from webcrawl_deliveries.models import Delivery
from webcrawl_deliveries.outbox import cancel, settings_of
from webcrawl_runs.models import Run

WAITS_SECONDS = (0, 1, 2)


def deliver_now(run: Run, say: Callable[[str], None]) -> list[Delivery]:
    """The run's deliveries and those that earlier runs left, as they stand afterwards."""
    ours = Delivery.objects.filter(spider=run.spider_id, update__dataset__name=run.dataset).order_by("pk")
    if not (unsent := list(ours.filter(state__in=Delivery.UNSENT))):
        return []
    from webcrawl_deliveries.sending import attempt

    wanted = [settings_of(output) for output in load_rules(run.version.text).rules.output]
    for delivery in unsent:
        if delivery.settings not in wanted:
            cancel(delivery)
            say(
                f"Dropped the unfinished delivery of run {delivery.run_id} to {delivery.label}: its output has changed."
            )
    for wait in WAITS_SECONDS:
        if not ours.filter(state__in=Delivery.UNSENT).exists():
            break
        time.sleep(wait)
        for delivery in unsent:
            if next_in_turn().filter(pk=delivery.pk).exists():
                if not wait:
                    say(f"{'Resuming the delivery' if delivery.cursor else 'Delivering'} to {delivery.label}.")
                attempt(delivery.pk, only_if_due=False)
    return list(ours.filter(pk__in=[one.pk for one in unsent]).exclude(state=Delivery.State.CANCELLED))


def describe(delivery: Delivery) -> str:
    if delivery.is_unsent:
        cause = delivery.error or "An earlier delivery goes first."
        return f"Run {delivery.run_id} is not delivered to {delivery.label}. {cause}"
    sent = plural(delivery.sent, "change" if delivery.output.send == "changes" else "item")
    lines = [f"Delivered {sent} of run {delivery.run_id} to {delivery.label}."]
    if delivery.refused:
        lines += [f"It refused {delivery.refused:,}:"]
        lines += [f"  {one['record']}: {one['error']}" for one in delivery.refusals[:5]]
    return "\n".join(lines)
