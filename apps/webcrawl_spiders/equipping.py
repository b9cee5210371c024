"""Looks up what a spider's rules name: pools and secrets. Runs and previews are equipped alike."""

import uuid
from pathlib import Path

from django.conf import settings

from webcrawl.engine.auth.base import COOKIE_FILE, Keyring
from webcrawl.engine.budgets import Account
from webcrawl.engine.equipment import Equipment
from webcrawl.engine.guard import Guard
from webcrawl.engine.hooks import Hooks
from webcrawl.engine.sharing import Holder
from webcrawl.rules.errors import SettingError
from webcrawl.rules.interface import Spider
from webcrawl.rules.schema import Rules
from webcrawl_accounts.secrets import secrets_for
from webcrawl_accounts.site_sessions import DatabaseStore
from webcrawl_hosts.ledger import shared_broker
from webcrawl_network.routes import routes_for

_PREVIEW_PRIORITY = 10_000
"""Above any run's: a person is waiting."""


def equip(rules: Rules, budget: Account, *, can_wait: bool, rules_file: Path | None = None) -> Equipment:
    """Raises RulesError for a name that nothing has. A run can wait for a proxy; a preview cannot."""
    routes = routes_for(
        rules.runtime, budget, can_wait=can_wait, reads_pages=rules.source.type not in ("api", "app", "feed", "sitemap")
    )
    secrets = secrets_for(rules)
    keyring = Keyring(DatabaseStore(), budget.holder.group if can_wait else "previews", can_wait)
    if rules.auth and rules.auth.path:
        from webcrawl_spiders.cookie_files import cookie_file

        try:
            secrets.by_name[COOKIE_FILE] = cookie_file(rules.name, rules.auth.path, rules_file)
        except SettingError as error:
            keyring.no_file = str(error)
    return Equipment(Guard(settings.ALLOW_NETWORKS), budget, routes, secrets, Hooks(rules.runtime), keyring)


def preview_budget() -> Account:
    name = f"preview {uuid.uuid4().hex}"
    return Account(shared_broker(), Holder(name, name, _PREVIEW_PRIORITY))


def equip_preview(spider: Spider, rules_file: Path | None = None) -> Equipment:
    return equip(spider.rules, preview_budget(), can_wait=False, rules_file=rules_file)
