"""Elasticsearch and OpenSearch, through the bulk API that they share."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from webcrawl.rules.values import dump_json
from webcrawl_deliveries.senders.base import DeliveryError, Entry, Refusals, Sender, SetupError, Target, new_id
from webcrawl_deliveries.senders.http import ask

_MAX_ANSWER_BYTES = 200_000_000
_MOVED_AT_ONCE = 200


class Elasticsearch(Sender):
    keeps_records = True

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        name = target.place
        if name != name.lower() or name[0] in "-_+." or set(name) & set('\\/*?"<>| ,#:'):
            raise SetupError(f"{name!r} cannot be an index. Use small letters, digits, dashes and underscores.")
        self.index = f"{name}-webcrawl-{target.delivery}" if self.is_replacing else name

    def check(self) -> None:
        if "version" not in self._call("GET", ""):
            raise DeliveryError("The server answers, but is not Elasticsearch or OpenSearch.")

    def rekey(self, keys: list[str]) -> None:
        """An id cannot be changed, so each document is copied, and deleted if its copy is there."""
        if self.is_replacing or not self._present():
            return
        self._call("POST", f"{quote(self.index)}/_refresh")
        for hits in self._scroll():
            if not (moves := [(hit, new) for hit in hits if (new := new_id(hit["_id"], hit.get("_source", {}), keys))]):
                continue
            self._bulk([line for hit, new in moves for line in ({"create": {"_id": new}}, hit["_source"])])
            copies = self._call("POST", f"{quote(self.index)}/_mget", dump_json({"ids": [new for _, new in moves]}))
            pairs = zip(moves, copies["docs"], strict=True)
            if moved := [hit["_id"] for (hit, _), copy in pairs if copy.get("_source") == hit["_source"]]:
                self._bulk([{"delete": {"_id": old}} for old in moved])

    def begin(self) -> None:
        if not self.is_replacing:
            return
        for index, about in self._call("GET", f"{quote(self.target.place)}-webcrawl-*/_alias").items():
            if not about["aliases"]:  # Left by an attempt that never came to the swap.
                self._call("DELETE", quote(index))
        if self.index not in self._present():
            self._call("PUT", quote(self.index))

    def write(self, entries: Sequence[Entry]) -> Refusals:
        return self._bulk([line for entry in entries for line in ({"index": {"_id": entry.id}}, entry.row)])

    def remove(self, entries: Sequence[Entry]) -> Refusals:
        return self._bulk([{"delete": {"_id": entry.id}} for entry in entries])

    def finish(self) -> None:
        self._call("POST", f"{quote(self.index)}/_refresh", may_fail=True)
        if self.is_replacing:
            old = [{"remove_index": {"index": index}} for index in self._present() if index != self.index]
            actions = [*old, {"add": {"index": self.index, "alias": self.target.place}}]
            self._call("POST", "_aliases", dump_json({"actions": actions}))

    def _present(self) -> list[str]:
        """The indexes that the name stands for."""
        return list(self._call("GET", f"{quote(self.target.place)}/_alias?ignore_unavailable=true"))

    def _scroll(self) -> Iterator[list[dict[str, Any]]]:
        """The documents as they were at its start."""
        query = dump_json({"size": _MOVED_AT_ONCE, "sort": ["_doc"]})
        page = self._call("POST", f"{quote(self.index)}/_search?scroll=2m", query)
        while page["hits"]["hits"]:
            yield page["hits"]["hits"]
            page = self._call("POST", "_search/scroll", dump_json({"scroll": "2m", "scroll_id": page["_scroll_id"]}))

    def _bulk(self, lines: list[dict[str, Any]]) -> Refusals:
        answer = self._call("POST", f"{quote(self.index)}/_bulk", "".join(f"{dump_json(line)}\n" for line in lines))
        refusals = {}
        for result in (result for item in answer["items"] for result in item.values() if "error" in result):
            reason = f"{result['error'].get('type')}: {result['error'].get('reason')}"
            if result["status"] == 400:
                refusals[result["_id"]] = reason
            elif {404: "delete", 409: "create"}.get(result["status"]) not in lines[0]:
                raise DeliveryError(reason)
        return refusals

    def _call(self, method: str, path: str, body: str = "", *, may_fail: bool = False) -> dict[str, Any]:
        headers = {"content-type": "application/x-ndjson"} if path.endswith("/_bulk") else {}
        path = f"{self.target.parts.path.rstrip('/')}/{path}"
        reply = ask(self.target, method, path, body.encode() or None, headers, _MAX_ANSWER_BYTES)
        try:
            answer = dict(json.loads(reply.body))
        except (ValueError, TypeError):
            raise reply.error("That was not the JSON of Elasticsearch or OpenSearch.") from None
        if not (reply.is_ok or may_fail):
            error = answer.get("error", "")
            raise reply.error(str(error.get("reason", "") if isinstance(error, dict) else error))
        return answer
