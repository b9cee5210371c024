"""Why a run that was held or failed went wrong."""

from typing import Literal, NamedTuple

Kind = Literal["redesign", "fewer", "edited", "blocked", "login", "down", "proxies", "moved", "scripts"]


class Diagnosis(NamedTuple):
    title: str
    advice: str


DIAGNOSES: dict[str, Diagnosis] = {
    "redesign": Diagnosis(
        "The site's pages have changed.",
        "Repair looks for the same data on the new pages, and shows it to you before anything is saved.",
    ),
    "fewer": Diagnosis(
        "The site seems to really have fewer records.",
        "Its pages are built as before, and the rules read all that they list. If that is right, accept the run.",
    ),
    "edited": Diagnosis(
        "The rules were edited since the last good run.",
        "If you meant this result, accept the run. If not, go back to the earlier version of the rules.",
    ),
    "blocked": Diagnosis(
        "The site is blocking this crawler.",
        "Lower runtime.rate_limit, use a proxy pool or a fallback, or ask the site's owner for access. Then run again.",
    ),
    "login": Diagnosis(
        "The site wants a sign-in, or the old one has expired.",
        "Set up or renew the spider's sign-in. Then run again.",
    ),
    "down": Diagnosis("The site is down.", "The rules need no change. Run again when the site is back."),
    "proxies": Diagnosis("The proxies are dead.", "An admin can test the pool or add proxies to it. Then run again."),
    "moved": Diagnosis(
        "The pages are no longer at their addresses.", "Find them on the site, and put the new address in the rules."
    ),
    "scripts": Diagnosis(
        "The pages are now empty until their scripts run.",
        "Open the rules in the editor, which offers to render them in a browser, or to read the data behind them.",
    ),
}
