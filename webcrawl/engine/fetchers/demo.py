"""Answers for the built-in shop without a socket, so that it needs no network and no gap in the address guard."""

from webcrawl.engine.fetchers.base import Answer, Outgoing


class DemoFetcher:
    async def fetch(self, request: Outgoing) -> Answer:
        from webcrawl.demo import shop

        page = shop.render(request.url.removeprefix(shop.URL))
        return Answer.of(page.status, {"Content-Type": page.content_type}, page.text.encode())

    async def close(self) -> None:
        pass
