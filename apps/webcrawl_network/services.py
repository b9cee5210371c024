"""Changes to proxy pools."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from webcrawl.engine.proxies import Health, Proxy
from webcrawl.errors import Conflict
from webcrawl.web.query import BadInput
from webcrawl_network.masking import MASK, masked_user
from webcrawl_network.models import MAX_PROXIES, Ban, PoolProxy, ProxyPool, fingerprint
from webcrawl_network.showing import readable
from webcrawl_network.spellings import BadProxy, build_proxy

PROXY_PARTS = ("scheme", "host", "port", "user", "password")


@transaction.atomic
def save_pool(pool: ProxyPool, settings: Mapping[str, Any], proxies: Iterable[Proxy] = ()) -> int:
    """Gives the number of proxies that were added."""
    changes = {name: value for name, value in settings.items() if value != getattr(pool, name)}
    if changes.keys() & {"list_url", "pull_seconds", "default_scheme"}:
        changes |= {"next_pull_at": timezone.now() if settings["list_url"] else None, "pull_error": ""}
    if is_checked_anew := bool(changes.keys() & {"check_url", "check_seconds"}):
        changes["check_error"] = ""
    for name, value in changes.items():
        setattr(pool, name, value)
    try:
        pool.save(update_fields=changes if pool.pk else None)
    except IntegrityError:
        raise Conflict(f"There is already a proxy pool named {pool.name!r}. Choose another name.") from None
    added = add_proxies(pool, proxies)
    if is_checked_anew:
        pool.proxies.update(next_check_at=timezone.now() if pool.check_seconds else None)
    return added


@transaction.atomic
def delete_pool(pool: ProxyPool) -> None:
    pool.announce()
    pool.delete()


@transaction.atomic
def add_proxies(pool: ProxyPool, proxies: Iterable[Proxy], *, replace: bool = False, from_vendor: bool = False) -> int:
    """Known proxies keep their figures. `replace` drops the others from the same source: the vendor, or an admin."""
    pool.announce()
    wanted = {fingerprint(proxy): proxy for proxy in proxies}
    if replace:
        pool.proxies.filter(from_vendor=from_vendor).exclude(fingerprint__in=wanted).delete()
    known = set(pool.proxies.values_list("fingerprint", flat=True))
    if len(known | wanted.keys()) > MAX_PROXIES:
        raise BadInput("proxies", f"A pool holds up to {MAX_PROXIES:,} proxies. Remove some, or start another pool.")
    rows, due_at = [], timezone.now() if pool.check_seconds else None
    for key, proxy in wanted.items():
        if key not in known:
            rows.append(PoolProxy(pool=pool, from_vendor=from_vendor, next_check_at=due_at))
            rows[-1].set_proxy(proxy)
    return len(PoolProxy.objects.bulk_create(rows, batch_size=500))


@transaction.atomic
def change_proxy(row: PoolProxy, typed: Mapping[str, Any]) -> None:
    """What is left out, or sent back masked, stays as it is."""
    old = readable(row)
    user, password = typed.get("user", old.user), typed.get("password", old.password)
    user, password = old.user if user == masked_user(old) else user, old.password if password == MASK else password
    scheme, host, port = (str(typed.get(name, getattr(old, name))).strip() for name in ("scheme", "host", "port"))
    try:
        new = build_proxy(scheme, host, port, user, password)
    except BadProxy as error:
        raise BadInput(None, f"The proxy was not saved. {error}") from error
    if new == old:
        return
    row.pool.announce()
    if row.pool.proxies.filter(fingerprint=fingerprint(new)).exists():
        raise Conflict("The pool already has this proxy. Remove one of the two.")
    row.set_proxy(new)
    row.set_health(Health())
    row.from_vendor, row.checked_at, row.next_check_at = False, None, timezone.now() if row.pool.check_seconds else None
    row.save()


@transaction.atomic
def remove_proxies(pool: ProxyPool, **which: Any) -> int:
    pool.announce()
    return pool.proxies.filter(**which).delete()[1].get("network.PoolProxy", 0)


def remove_down_proxies(pool: ProxyPool) -> int:
    return remove_proxies(pool, resting_until__gt=timezone.now())


@transaction.atomic
def lift_bans(pool: ProxyPool) -> None:
    pool.announce()
    Ban.objects.filter(proxy__pool=pool).delete()
