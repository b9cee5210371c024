"""What the document says that no single call does."""

INTRODUCTION = """\
Create a spider with `POST /spiders/`, run it with `POST /spiders/{name}/runs/?wait=60`, and read \
`GET /spiders/{name}/items/`.

Send a token as `Authorization: Bearer TOKEN`. Every path ends with a slash, and bodies are JSON of up to 10 MB. \
A list gives its `results` and the address of the `next` ones. An error gives its cause as `detail`, and the fields \
at fault as `errors`."""

TAGS = {
    "spiders": ("Spiders", "Rules, previews, suggestions and signing in to sites."),
    "runs": ("Runs", "Start, watch and control runs."),
    "datasets": ("Data", "Items, exports and changes."),
    "items": ("Files", "What `download` fields fetched."),
    "schedules": ("Schedules", "Runs by the clock."),
    "versions": ("Versions", "Every saved edit, with canaries, replays and backfills."),
    "repairs": ("Repairs", "New rules for a site that has changed."),
    "gallery": ("Templates", "Ready rules for common kinds of site."),
    "deliveries": ("Deliveries", "Where data is sent, and how that went."),
    "alerts": ("Alerts", "What to tell, and through which channels."),
    "monitoring": ("Monitoring", "Troubles, trends and workers."),
    "network": ("Proxies and agents", "Pools that spiders take turns with."),
    "hosts": ("Hosts", "Limits that hold for all spiders together."),
    "storage": ("Storage", "Space in use, its limits, and archives."),
    "accounts": ("Accounts", "People, tokens and secrets."),
    "api": ("This document", "The API's description of itself."),
}
"""By app, in the order shown."""

_SHOP = "http://shop.webcrawl.example/"
_RULES = {"name": "shop", "source": {"url": _SHOP}, "extract": {"selector": ".product", "fields": {"title": "h2"}}}
EXAMPLES = {
    **{
        name: {"rules": _RULES}
        for name in ("createSpider", "updateSpider", "previewRules", "createVersion", "replayRules")
    },
    "suggestRules": {"url": _SHOP},
    "startRun": {"params": {}},
    "createSchedule": {"spider": "shop", "cron": "0 6 * * *", "timezone": "Europe/Berlin"},
    "createAlert": {"spider": "shop", "when": "added"},
    "createOutput": {"type": "file", "format": "csv"},
}
"""Bodies that work on the built-in demo shop, by operation."""

DONE = {200: "OK.", 201: "Created.", 202: "Begun.", 204: "Done, with nothing to give."}
ERRORS = {
    400: ("BadInput", "Bad rules or input."),
    401: ("NoToken", "No valid token."),
    403: ("NotAllowed", "The role or the token does not allow it."),
    404: ("NotFound", "Something that the call names is not there."),
    409: ("Conflict", "The name is taken, the present state does not allow it, or the Idempotency-Key is in use."),
    413: ("TooLarge", "The body is over 10 MB."),
    422: ("UnreadablePage", "The site's page could not be read."),
    429: ("TooOften", "The token has met its rate limit, or there were too many wrong passwords."),
}
