"""Gathers what is wrong while rules compile, so that one pass reports all of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from webcrawl.rules.errors import Location, Problem, SettingError


class Problems(list[Problem]):
    def add(self, location: Location, message: str) -> None:
        self.append(Problem(message, location))

    @contextmanager
    def at(self, *location: str | int) -> Iterator[None]:
        """A SettingError inside ends the block and is noted for this place."""
        try:
            yield
        except SettingError as error:
            self.add(location, str(error))
