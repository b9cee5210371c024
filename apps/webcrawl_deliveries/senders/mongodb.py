from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from webcrawl_deliveries.guarding import Fence
from webcrawl_deliveries.senders.base import (
    ANSWER_SECONDS,
    CONNECT_SECONDS,
    DeliveryError,
    Entry,
    Refusals,
    Sender,
    SetupError,
    Target,
    driver,
    new_id,
)

_HARMLESS = ("authsource", "replicaset", "tls", "ssl", "retrywrites", "w", "appname", "directconnection")
_MAX_DOCUMENT_BYTES = 16_000_000
# Bad value, type mismatch, $-prefixed, empty or dotted name, immutable _id, validation, too large, duplicate key.
_ABOUT_THE_RECORD = {2, 14, 15, 52, 56, 57, 66, 121, 10334, 11000, 17280, 17419, 17420}


class MongoDB(Sender):
    keeps_records = True

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.pymongo = driver("pymongo", "mongodb")
        options = {name.lower(): value for name, value in target.query(*_HARMLESS, "authmechanism").items()}
        if target.fence.is_up and not options.get("authmechanism", "SCRAM").startswith("SCRAM"):
            raise SetupError("An address in rules signs in with a password only. Ask an admin for a destination.")
        self.client = self.pymongo.MongoClient(
            target.uri,
            serverSelectionTimeoutMS=CONNECT_SECONDS * 1000,
            connectTimeoutMS=CONNECT_SECONDS * 1000,
            socketTimeoutMS=ANSWER_SECONDS * 10_000,  # The swap of a large collection is one command.
            **({"_pool_class": _fenced_pool(target.fence)} if target.fence.is_up else {}),
        )
        named = target.output.database
        self.database = self.client[named] if named else self.client.get_default_database("webcrawl")
        self.collection = self.database[target.place + "_webcrawl_new" * self.is_replacing]
        self.is_indexed = self.is_replacing

    def check(self) -> None:
        self.database.list_collection_names(authorizedCollections=True)

    def rekey(self, keys: list[str]) -> None:
        """Only documents that their keys cannot find need a new id."""
        for document in self.collection.find() if not self.is_replacing else ():
            if (new := new_id(document["_id"], document, keys)) and not _can_match({k: document[k] for k in keys}):
                copy = document | {"_id": new}
                with suppress(self.pymongo.errors.DuplicateKeyError):
                    self.collection.insert_one(copy)
                if self.collection.find_one({"_id": new}) == copy:
                    self.collection.delete_one({"_id": document["_id"]})

    def begin(self) -> None:
        if self.is_replacing:
            self.collection.drop()
            self.database.create_collection(self.collection.name)

    def write(self, entries: Sequence[Entry]) -> Refusals:
        too_large = {one.id: "It is larger than MongoDB's 16 MB." for one in entries if one.size > _MAX_DOCUMENT_BYTES}
        entries = [entry for entry in entries if entry.id not in too_large]
        return too_large | self._bulk(entries, [self._upsert(entry) for entry in entries])

    def remove(self, entries: Sequence[Entry]) -> Refusals:
        return self._bulk(entries, [self.pymongo.DeleteOne(self._filter(entry)) for entry in entries])

    def finish(self) -> None:
        if self.is_replacing:  # Unlike a rename, $out keeps the target's indexes.
            self.collection.aggregate([{"$out": self.target.place}])
            self.collection.drop()

    def close(self) -> None:
        self.client.close()

    def _upsert(self, entry: Entry) -> Any:
        """A merge keeps fields that others have added. Unlike $set, it reads no name as a path or an operator."""
        row = {"$literal": _storable({name: value for name, value in entry.row.items() if name != "_id"})}
        merged = {"$mergeObjects": [{"_id": entry.id}, "$$ROOT", row]}
        return self.pymongo.UpdateOne(self._filter(entry), [{"$replaceWith": merged}], upsert=True)

    def _filter(self, entry: Entry) -> dict[str, Any]:
        if self.is_replacing or not _can_match(entry.match):
            return {"_id": entry.id}
        if not self.is_indexed:
            self.is_indexed = True
            with suppress(self.pymongo.errors.OperationFailure):  # There is one already, or we may not make one.
                self.collection.create_index([(name, 1) for name in entry.match])
        return {name: {"$eq": _storable(value)} for name, value in entry.match.items()}

    def _bulk(self, entries: Sequence[Entry], operations: list[Any]) -> dict[str, str]:
        try:
            if operations:
                self.collection.bulk_write(operations, ordered=False)
        except self.pymongo.errors.BulkWriteError as error:
            errors = error.details["writeErrors"]
            passing = [one for one in errors if one["code"] not in _ABOUT_THE_RECORD]
            if passing := passing + error.details["writeConcernErrors"]:
                raise DeliveryError(passing[0]["errmsg"]) from error
            return {entries[one["index"]].id: one["errmsg"] for one in errors}
        return {}


def _can_match(keys: dict[str, Any]) -> bool:
    """A filter would take some names for paths or operators, and a list for any of its elements."""
    return bool(keys) and all(
        "." not in name and name[:1] not in "$" and not isinstance(value, list | dict) for name, value in keys.items()
    )


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _storable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value


def _fenced_pool(fence: Fence) -> type:
    """The driver also connects from threads of its own, to each member that the replica set names."""
    from pymongo.synchronous.pool import Pool

    class FencedPool(Pool):
        def connect(self, *arguments: Any, **options: Any) -> Any:
            with fence.around():
                return super().connect(*arguments, **options)

    return FencedPool
