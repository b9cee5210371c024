"""Answers for the built-in shop without a socket, so that it needs no network and no gap in the address guard."""

from multidict import CIMultiDict, CIMultiDictProxy

from webcrawl.demo import shop
from webcrawl.engine.fetchers.base import Answer


class DemoFetcher:
    async def fetch(self, method: str, url: str, headers: dict[str, str], body: str | None, limit: int) -> Answer:
        page = shop.render(url.removeprefix(shop.URL))
        answer_headers = CIMultiDictProxy(CIMultiDict({"Content-Type": page.content_type}))
        return Answer(page.status, answer_headers, page.text.encode())

    async def close(self) -> None:
        pass
