"""A quick, seeded share of what `python -m tests.fuzz` does, and every text with which that found a fault."""

import random

import pytest

from tests.fuzz.seeds import ODD
from tests.fuzz.targets import TARGETS

ROUNDS = {"fields": 400, "curl": 200, "placeholders": 200, "rules": 150}
FOUND = {
    "fields": [
        "pag\\e:url",
        "//a[.='\x01']",
        "a | re('a{999999999}')",
        "$.a[?(@.b =~ /(/)]",
        "//a[re:test(.)]",
        "li a[b",
        "a::attr(g:)",
        "a::attr(\x01)",
        "a::attr({)",
    ],
    "conditions": ["300 in b''"],
}


def mutations(target, count, seed=0):
    chance = random.Random(seed)
    for _ in range(count):
        text = chance.choice(target.seeds)
        for _ in range(chance.randint(1, 3)):
            at, other = chance.randint(0, len(text)), chance.choice(target.seeds)
            piece = chance.choice(
                [chance.choice(target.words), chance.choice(ODD), other[chance.randrange(len(other)) :][:12], ""]
            )
            text = text[:at] + piece + text[at + chance.choice([0, 0, 1, 5]) :]
        yield text


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("name", TARGETS)
def test_any_text_is_read_or_refused_with_a_clean_error(name):
    target = TARGETS[name]
    for text in [*target.seeds, *FOUND.get(name, []), *mutations(target, ROUNDS.get(name, 1500))]:
        try:
            target.check(text)
        except Exception as error:
            raise AssertionError(f"{text!r:.300} raised {error!r:.300}") from error
