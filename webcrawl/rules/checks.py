"""Whether a finished run looks broken."""

from webcrawl.rules.schema import Checks
from webcrawl.rules.tally import FieldTally


def failed_checks(
    checks: Checks, *, items: int, rejected: int, filtered: int, done: int, failed: int, tally: FieldTally
) -> list[str]:
    """One sentence for each reason to hold the run."""
    reasons = []
    if items < checks.min_items:
        found = f"The run found {items:,} items, and checks.min_items asks for {checks.min_items:,}."
        if rejected or filtered:
            found += f" {rejected:,} records were rejected and {filtered:,} filtered out."
        reasons.append(found)
    elif items and checks.min_items and not any(tally.filled.values()):
        reasons.append("Every field is empty in every item. The pages are not what the rules expect: check a preview.")
    if failed > checks.max_failed * (done + failed):
        reasons.append(
            f"{failed:,} of {done + failed:,} pages failed, and checks.max_failed allows {checks.max_failed:.0%}."
        )
    return reasons
