"""What many websockets ask the database at about the same time, over one connection and once each."""

import asyncio
import contextvars
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from channels.db import database_sync_to_async

GATHER_SECONDS = 0.02

Question = TypeVar("Question", bound=Hashable)
Answer = TypeVar("Answer")


class Rounds(Generic[Question, Answer]):
    """To connect costs ten times as much as to ask. Nothing is cached: an answer is always later than its question."""

    def __init__(self, answer: Callable[[set[Question]], dict[Question, Answer]]) -> None:
        self.answer = answer
        self.asked: set[Question] = set()
        self.gathering: asyncio.Task[dict[Question, Answer]] | None = None

    async def ask(self, question: Question) -> Answer:
        if self.gathering is None or self.gathering.done():
            self.asked = set()
            self.gathering = asyncio.create_task(self._round(), context=contextvars.Context())
        self.asked.add(question)
        return (await asyncio.shield(self.gathering))[question]

    async def _round(self) -> dict[Question, Answer]:
        await asyncio.sleep(GATHER_SECONDS)
        self.gathering = None
        answers: dict[Question, Answer] = await database_sync_to_async(self.answer)(self.asked)
        return answers
