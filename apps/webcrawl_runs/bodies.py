"""Stored bodies: addressed by content, so each is kept once, and compressed against a page of the same site."""

from functools import lru_cache

from webcrawl.db.statements import load_statements
from webcrawl.engine.unpacking import zstd
from webcrawl.rules.interface import Response
from webcrawl_runs.models import Dictionary, Page
from webcrawl_runs.report import Report

SQL = load_statements(__file__)
BATCHED_BYTES = 100_000
"""The largest compressed body that is read together with others."""
_DICTIONARY_BYTES = 128 * 1024
_OPTIONS: dict[int, int] = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.min_match: 7}


class BodyWriter:
    def __init__(self, spider_id: int) -> None:
        self.spider_id = spider_id
        self.compressors: dict[int, zstd.ZstdCompressor] = {}

    def store(self, bodies: dict[bytes, bytes], memos: dict[bytes, str], report: Report) -> None:
        """Both are by digest. The run's first new body becomes its dictionary."""
        known = {row[0] for row in SQL["stored"]([(digest,) for digest in bodies], spider=self.spider_id)}
        new = sorted(bodies.keys() - known)  # In one order, so that two runs cannot deadlock.
        SQL["note"](
            sorted(entry for entry in memos.items() if entry[0] in known or entry[0] not in bodies),
            spider=self.spider_id,
        )
        if not new:
            return
        if report.dictionary_id is None:
            sample = zstd.compress(bodies[new[0]][:_DICTIONARY_BYTES])
            report.dictionary_id = Dictionary.objects.create(spider_id=self.spider_id, data=sample).pk
        if report.dictionary_id not in self.compressors:
            primer = _dictionary(report.dictionary_id).as_undigested_dict
            self.compressors[report.dictionary_id] = zstd.ZstdCompressor(options=_OPTIONS, zstd_dict=primer)
        compressor = self.compressors[report.dictionary_id]
        rows = [
            (digest, memos.get(digest), compressor.compress(bodies[digest], compressor.FLUSH_FRAME)) for digest in new
        ]
        SQL["store"](rows, spider=self.spider_id, dictionary=report.dictionary_id)


def _dictionary(dictionary_id: int) -> zstd.ZstdDict:
    sample = zstd.decompress(Dictionary.objects.get(pk=dictionary_id).data)
    # The padding keeps a tiny page, or one that starts like a trained dictionary, from being misread.
    return zstd.ZstdDict(bytes(8) + sample, is_raw=True)


class BodyReader:
    def __init__(self, spider_id: int) -> None:
        self.spider_id = spider_id
        self.dictionary = lru_cache(maxsize=8)(_dictionary)

    def read(self, digest: bytes) -> bytes | None:
        for dictionary_id, data in SQL["read"](spider=self.spider_id, digest=digest):
            return zstd.decompress(data, self.dictionary(dictionary_id))
        return None


def stored_response(page: Page, spider_id: int) -> Response | None:
    if not page.body_digest or (body := BodyReader(spider_id).read(bytes(page.body_digest))) is None:
        return None
    final_url, content_type, link_header, _ = page.response
    return Response(final_url or page.url, body, content_type, page.fetched_at or 0.0, page.status or 200, link_header)
