"""Writes new paths into the text of rules, and changes nothing else."""

from webcrawl.rules.editing.draft import Draft, value_at
from webcrawl.rules.errors import Location
from webcrawl.rules.repair.outcome import Repair
from webcrawl.rules.repair.reading import with_path
from webcrawl.rules.repair.sections import Finding
from webcrawl.rules.repair.verdicts import Found
from webcrawl.rules.yaml_text import parse_yaml, safely_quoted


def rewritten(text: str, within: Location, findings: list[Finding]) -> str:
    """Raises EditError."""
    draft = Draft(text)
    for finding in findings:
        assert isinstance(finding.verdict, Found)
        at, path = (*within, *finding.at), finding.verdict.path
        if isinstance(draft.get(at), dict):
            at = (*at, "path")
        present = draft.get(at)
        if isinstance(present, list):  # The other paths may still serve pages that were not seen.
            present.insert(0, safely_quoted(with_path(present[0], path)))
        else:
            draft.set(at, with_path(str(present), path) if present else path)
        if finding.new_key:
            draft.reorder(at[:-1], {key: finding.new_key if key == at[-1] else key for key in draft.get(at[:-1])})
    return draft.text


def carried_over(repair: Repair, *, made_for: str, to: str) -> Repair:
    """What a repair of earlier rules says of the paths that were not edited since. Raises EditError."""
    earlier, mended, present = (parse_yaml(text).data for text in (made_for, repair.text, to))
    same = {place: at for place, at in repair.locations.items() if value_at(earlier, at) == value_at(present, at)}
    mends = [one for one in repair.mends if one.place in same and value_at(mended, same[one.place])]
    draft = Draft(to)
    for at in (same[one.place] for one in mends):
        draft.set(at, value_at(mended, at))
    return Repair(draft.text if mends else to, mends, [one for one in repair.refusals if one.place in same], same)
