"""Writes new paths into the text of rules, and changes nothing else."""

from webcrawl.rules.editing.draft import Draft
from webcrawl.rules.errors import Location
from webcrawl.rules.repair.reading import with_path
from webcrawl.rules.repair.sections import Finding
from webcrawl.rules.repair.verdicts import Found
from webcrawl.rules.yaml_text import safely_quoted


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
