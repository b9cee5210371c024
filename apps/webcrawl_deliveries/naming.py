"""What an output's target is called."""

import re
from datetime import UTC, datetime

from webcrawl.rules.schema.output import Output, hosts_in

TITLES = {
    "file": "File",
    "webhook": "Webhook",
    "sql": "SQL database",
    "mongodb": "MongoDB",
    "elasticsearch": "Elasticsearch",
    "queue": "Queue",
    "s3": "S3",
}
FILES = ("file", "s3")


def place_of(output: Output, spider: str) -> str:
    """The table, collection, index, queue or file."""
    if output.type in FILES:
        return (output.path or f"{{spider}}.{output.file_format}").replace("{spider}", _word(spider))
    if output.type == "webhook":
        return ""
    return output.collection or output.table or output.index or output.queue or _word(spider)


def _word(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")[:50] or "items"


def file_name(output: Output, spider: str, run_id: int, at: float) -> str:
    """What adds to earlier deliveries gets a file of its own."""
    name = place_of(output, spider)
    if "{run}" not in name and (output.mode == "insert" or output.send == "changes"):
        name = re.sub(r"(\.\w+)?\Z", r"-{run}\1", name, count=1)
    return name.replace("{run}", str(run_id)).replace("{date}", f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}")


def label_of(output: Output, spider: str) -> str:
    """Holds no credential."""
    title = f"{TITLES.get(output.type, output.type)} {place_of(output, spider)}".strip()
    if output.address:
        return f"{title} at {', '.join(hosts_in(output.address)) or output.address.rpartition('/')[2]}"
    return f"{title} in {output.destination}" if output.destination else title


def overwrites(output: Output) -> bool:
    """Whether a later delivery takes the place of an earlier one."""
    if output.mode == "insert" or output.type in ("queue", "webhook", "file"):
        return False
    return output.type != "s3" or not (output.send == "changes" or "{run}" in (output.path or ""))
