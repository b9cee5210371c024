"""Says what a request asks for, from its method and path. No value of its body is used, so no secret can be."""

from collections.abc import Mapping

from webcrawl_accounts.paths import matches

_NOUNS = {
    "spiders": "spider", "runs": "run", "versions": "version", "outputs": "output", "deliveries": "delivery",
    "schedules": "schedule", "templates": "template", "alerts": "alert", "mutes": "mute", "channels": "alert channel",
    "proxy-pools": "proxy pool", "proxies": "proxy", "agent-pools": "user agent pool", "hosts": "host limit",
    "secrets": "secret", "destinations": "destination", "workers": "worker", "users": "user", "tokens": "token",
}  # fmt: skip
# What follows the thing in the path, with the method if that matters.
_VERBS = {
    "": "Change {}", "edit": "Change {}", "settings": "Change {}", "DELETE": "Delete {}", "delete": "Delete {}",
    "run": "Run {}", "runs": "Run {}", "rollback": "Roll back to {}", "versions": "Save a version of {}",
    "versions/backfill": "Backfill {}", "repair": "Look for a repair of {}", "repair/apply": "Apply the repair of {}",
    "sign-in": "Change the sign-in of {}", "DELETE sign-in": "Remove the sign-in of {}",
    "sign-in/test": "Test the sign-in of {}", "outputs": "Add an output to {}", "deliveries/new": "Add an output to {}",
    "send": "Send the latest data to {}", "signing-secret": "Show the signing secret of {}",
    "spiders": "Make a spider from {}", "add": "Add proxies to {}", "proxies": "Add proxies to {}",
    "DELETE proxies": "Remove proxies from {}", "remove-down": "Remove the proxies that are down from {}",
    "pull": "Pull the vendor's list of {}", "lift-bans": "Lift the bans of {}", "bans": "Lift the bans of {}",
    "role": "Change the role of {}", "link": "Make a password link for {}",
} | {
    verb: f"{verb.capitalize()} {{}}"
    for verb in ("pause", "resume", "cancel", "retry", "accept", "discard", "test", "remove", "redeliver", "drain",
                 "forget", "activate", "deactivate", "revoke")
}  # fmt: skip
_WHOLE = {
    "new": ("spiders", "Add a spider"),
    "try-demo": ("spiders", "Run the demo spider"),
    "demo-spider": ("spiders", "Add the demo spider"),
    "alerts/built-in": ("alerts", "Change the built-in alerts"),
    "storage": ("storage", "Change the storage limits"),
    "account/spreadsheet": ("tokens", "Make a spreadsheet link"),
    "account/password": ("users", "Change their own password"),
}
KINDS = sorted({*_NOUNS, "storage", "sign-ins", "other"} - {"versions", "outputs", "proxies"})
_TRIALS = (
    "/editor/{edit,test}/",
    "/api/v1/{preview,suggest,import,alerts/preview,templates/*/rules}/",
    "~{schedules/preview,schedules/*/preview,spiders/*/versions/replay}/",
)


def is_trial(path: str, form: Mapping[str, object]) -> bool:
    """Whether a POST only shows what would happen."""
    if matches(path, "/alerts/new/") or (matches(path, "/alerts/*/") and path.split("/")[2].isdecimal()):
        return "preview" in form
    if matches(path, "/templates/*/") and path != "/templates/new/":
        return "run" not in form and "edit" not in form
    if matches(path, "/spiders/*/outputs/*/remove/"):
        return "sure" not in form
    return matches(path, *_TRIALS)


def describe(method: str, path: str, form: Mapping[str, object]) -> tuple[str, str]:
    """The kind, and a sentence. A route that has no words yet is given by its method and path."""
    short = path.removeprefix("/api/v1").removeprefix("/admin").strip("/")
    also = " and run it" * ("run" in form and matches(path, "/{new,spiders/*/edit,templates/*}/"))
    if short in _WHOLE:
        return _WHOLE[short][0], _WHOLE[short][1] + also
    parts = short.removeprefix("account/").replace("alerts/mutes", "mutes").split("/")
    if (kind := parts[0]) not in _NOUNS:
        return "other", f"{method} {path}"
    if len(parts) == 1 or (parts[1:] in (["new"], ["+new"]) and not path.startswith("/api/")):
        return kind, f"Add {'an' if _NOUNS[kind][0] == 'a' else 'a'} {_NOUNS[kind]}"
    things: list[str] = []
    while len(parts) > 1 and parts[0] in _NOUNS and (not things or parts[1].isdecimal()):
        noun, name, *parts = parts
        things.insert(0, f"{_NOUNS[noun]} {name}" if name.isdecimal() else f"the {_NOUNS[noun]} {name}")
    rest = "/".join(parts)
    if matches(path, "/templates/*/"):
        rest = "spiders"
    elif matches(path, "/admin/proxy-pools/*/proxies/*/") and form.get("action") == "remove":
        rest = "remove"
    if not (verb := _VERBS.get(f"{method} {rest}".strip()) or _VERBS.get(rest)):
        return "other", f"{method} {path}"
    return "runs" if rest in ("run", "runs") else kind, verb.format(" of ".join(things)) + also
