"""`webcrawl new-key` and `webcrawl reencrypt`."""

import os

from django.conf import settings

from webcrawl import boot, config, keys
from webcrawl.cli.failures import UsageError, say
from webcrawl.errors import Conflict

_STEPS = f"""That is the next key. Nothing has changed yet. On every node, web and scheduler too:
1. Set {keys.FALLBACKS} to the new key, and restart. Skip this if all can restart at once.
2. Set WEBCRAWL_SECRET_KEY to the new key and {keys.FALLBACKS} to the old one, and restart.
Then run `webcrawl reencrypt` once, with those settings."""


def run_new_key() -> None:
    if os.environ.get("WEBCRAWL_SECRET_KEY"):
        print(keys.successor(config.secret_key()), flush=True)
        say(_STEPS)
        return
    if not (file := config.home() / "secret-key").exists():
        raise UsageError(f"There is no key in {file.parent}. Check WEBCRAWL_HOME, or set WEBCRAWL_SECRET_KEY.")
    boot.set_up()
    boot.migrate()
    from webcrawl_storage.backups.restoring import is_used_elsewhere

    if not boot.hold_database(alone=True) or is_used_elsewhere():
        raise Conflict("webcrawl is running with the old key. Stop every server, worker and crawl, then repeat this.")
    keys.replace_key_file()
    key = config.secret_key()
    _reencrypt([key, *keys.fallbacks(key)])
    keys.retire_outgoing()
    say(f"The new key is in {file}. Keep a copy in another place. Everyone must sign in again.")
    say(f"The old key is in {keys.retired_file()}, where only a restore reads it. Delete that with the older backups.")


def run_reencrypt() -> None:
    boot.set_up()
    boot.migrate()
    from webcrawl_storage.reencrypting import refuse_if_nodes_lag

    if not settings.SECRET_KEY_FALLBACKS:
        raise UsageError(f"There is no old key. Start with `webcrawl new-key`, or name it in {keys.FALLBACKS}.")
    refuse_if_nodes_lag(settings.SECRET_KEY)
    _reencrypt([settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS])
    keys.retire_outgoing()
    say(f"No stored value needs the old key. If web and scheduler have the new one too, remove {keys.FALLBACKS}.")
    say("Keep a copy of the old key for as long as you keep backups from before now.")


def _reencrypt(all_keys: list[str]) -> None:
    from webcrawl_storage.reencrypting import reencrypt

    outcome = reencrypt(all_keys)
    say(f"Values encrypted anew: {outcome.moved:,}.")
    if outcome.unreadable:
        tables = ", ".join(f"{count:,} in {table}" for table, count in outcome.unreadable.items())
        say(f"None of the keys opens these, so they stay as they are and must be entered again: {tables}.")
