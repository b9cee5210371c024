"""Random values, written as each browser writes them, come back as they were."""

import random
import re
import shlex
from contextlib import suppress

import pytest

from webcrawl.rules.importers import NotImportable, import_rules
from webcrawl.rules.importers.bash_words import split_bash
from webcrawl.rules.importers.cmd_words import is_cmd, split_cmd

ASCII = "abn02 \"\"''\\\\^%&|;!$`#{}[]()<>=@-*\n"
ANY = ASCII + "\t\ré中😀\x7f\xa0"


def chrome_bash(value):
    if not re.search(r"[\x00-\x1f\x7f-\x9f!']", value):
        return f"'{value}'"
    value = value.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("\r", "\\r")
    return "$'" + re.sub(r"[\x00-\x1f\x7f-\x9f!]", lambda m: f"\\u{ord(m[0]):04x}", value) + "'"


def firefox_bash(value):
    def escape(match):
        if ord(match[0]) < 256:
            return f"\\x{ord(match[0]):02x}"
        return "".join(f"\\u{half}" for half in match[0].encode("utf-16-be").hex(" ", 2).split())

    value = value.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("!", "\\041")
    return "$'" + re.sub(r"[^\x20-\x7e]", escape, value) + "'"


def by_hand(value):
    return '"' + re.sub(r'[$`"\\]', r"\\\g<0>", value) + '"'


def chrome_cmd(value, quote='\\"', wrap='^"'):
    value = re.sub(r"[^a-zA-Z0-9\s_\-:=+~'/.,?;()*`]", r"^\g<0>", value.replace("\\", "\\\\").replace('"', quote))
    return wrap + re.sub(r"%(?=\w)", "%^", value).replace("\n", "^\n\n") + wrap


def newest_chrome_cmd(value):
    return chrome_cmd(value, quote='""')


def old_chrome_cmd(value):
    return chrome_cmd(value, wrap='"')


def old_firefox_cmd(value):
    return '"' + value.replace("\\", "\\\\").replace('"', '""').replace("%", '"%"').replace("\n", '"^\n\n"') + '"'


SPELLINGS = [
    *((write, ANY, " \\\n  ", " ;\n") for write in (chrome_bash, firefox_bash, by_hand, shlex.quote)),
    *((write, ASCII, " ^\n  ", " &\n") for write in (chrome_cmd, newest_chrome_cmd, old_chrome_cmd)),
    # Old Firefox did not escape a caret, and other spellings inside plain quotes need it to be an escape.
    (old_firefox_cmd, ASCII.replace("^", ""), " ^\n  ", " &\n"),
]
each_spelling = pytest.mark.parametrize(
    ("write", "alphabet", "gap", "joint"), SPELLINGS, ids=[spelling[0].__name__ for spelling in SPELLINGS]
)


def random_words(chance, alphabet):
    values = ["".join(chance.choices(alphabet, k=chance.randrange(12))) for _ in range(3)]
    return ["https://example.com/", "-H", f"A: {values[0]}", "-b", f"a={values[1]}", "--data-raw", values[2]]


@each_spelling
def test_words_survive_the_round_trip(write, alphabet, gap, joint):
    for seed in range(400):
        chance = random.Random(seed)
        commands = [random_words(chance, alphabet) for _ in range(chance.randint(1, 3))]
        text = joint.join("curl " + gap.join(map(write, words)) for words in commands)
        assert is_cmd(text) == ("^" in gap), text
        assert (split_cmd if is_cmd(text) else split_bash)(text, []) == [["curl", *words] for words in commands], text


@each_spelling
def test_a_damaged_command_is_imported_or_refused(write, alphabet, gap, joint):
    for seed in range(150):
        chance = random.Random(seed)
        text = "curl " + gap.join(map(write, random_words(chance, alphabet)))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text) + 1)
            stray = chance.choice([*ANY, "", "\0", "\ud83d", "\\u", "$'\\UFFFFFFFF'", joint])
            text = text[:at] + stray + text[at + chance.choice([0, 1, 5, 1000]) :]
        with suppress(NotImportable):
            assert import_rules(text).rules["name"]
