"""The secrets that come out of a spider's rules, and which spiders use a secret."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from django.db.models import Max

from webcrawl.db.encryption import encrypt
from webcrawl.rules.loading import LoadedRules, load_rules
from webcrawl.rules.markers import PLACEHOLDER
from webcrawl.rules.pasted import KEEP, MAX_PASTED, take_credentials
from webcrawl.rules.urls import host_of
from webcrawl_accounts.models import Secret
from webcrawl_spiders.models import PastedSecret, Spider, Version


def move_credentials(
    spider: Spider, loaded: LoadedRules, origins: Set[str], *, may_replace: bool
) -> tuple[LoadedRules, list[str]]:
    """The rules to store, and what to say. Hosts are set only with a value, so no edit can aim a secret elsewhere."""
    others = Secret.objects.exclude(pastedsecret__spider=spider) if may_replace else Secret.objects.all()
    text, taken = take_credentials(
        loaded.text,
        prefix=spider.name,
        start_hosts={host_of(origin) for origin in origins},
        is_free=lambda name: not others.filter(name=name).exists(),
    )
    if not taken:
        return loaded, []
    for one in taken:
        spider.secrets.update_or_create(
            name=one.name, defaults={"encrypted": encrypt(one.value), "hosts": sorted(one.hosts)}
        )
    names = ", ".join(f"{{secret.{one.name}}}" for one in taken[:5]) + (" and more" if len(taken) > 5 else "")
    notes = [
        f"Credentials in the rules are now stored encrypted, as {names}. To renew one, paste the new value over its "
        f"placeholder. If one is no credential, write it again and end its line with “# {KEEP}”."
    ]
    if len(taken) == MAX_PASTED:
        notes.append(f"Only the first {MAX_PASTED} are moved at a time. Any others are still in the rules.")
    return load_rules(text), notes


@dataclass
class Use:
    spiders: list[Spider] = field(default_factory=list)
    """Those whose latest rules name the secret."""
    owner: Spider | None = None


def usage(secrets: Sequence[Secret]) -> list[Use]:
    uses = {secret.name: Use() for secret in secrets}
    newest = Version.objects.filter(is_candidate=False).values("spider").annotate(newest=Max("pk")).values("newest")
    versions = Version.objects.filter(pk__in=newest, text__contains="{secret.").select_related("spider")
    for version in versions.order_by("spider__name").iterator():
        for name in uses.keys() & PLACEHOLDER.findall(version.text):
            uses[name].spiders.append(version.spider)
    for pasted in PastedSecret.objects.select_related("spider").defer("encrypted"):
        if pasted.name in uses:
            uses[pasted.name].owner = pasted.spider
    return list(uses.values())
