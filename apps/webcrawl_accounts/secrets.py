"""Stores secrets, and hands a spider those that its rules name."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from django.db import IntegrityError, transaction
from django.http import Http404
from django.utils import timezone

from webcrawl.config import ConfigError
from webcrawl.db.encryption import decrypt, encrypt
from webcrawl.engine import secrets as engine
from webcrawl.engine.echoes import MIN_MASKED
from webcrawl.errors import Conflict
from webcrawl.rules.errors import Problem, RulesError, excerpt
from webcrawl.rules.markers import NAME, NAME_RULE, secrets_named
from webcrawl.rules.schema import Rules
from webcrawl.rules.urls import host_of, web_url
from webcrawl.web.query import BadInput
from webcrawl_accounts.models import Secret

MASK = "********"
MAX_VALUE = 100_000
MAX_HOSTS = 1000

_MASKED = re.compile(r"[*•]*")
_HOST = re.compile(r"(?:https?://)?(\*\.)?(?:[^/?#]*@)?([\w.-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?(?:[/?#].*)?", re.I)


def secrets_for(rules: Rules) -> engine.Secrets:
    """Raises RulesError for a secret that is not there, or cannot be decrypted."""
    places = {name: at for name, at, _ in secrets_named(rules.model_dump(by_alias=True, exclude_unset=True))}
    stored = {secret.name: secret for secret in Secret.objects.filter(name__in=places)} if places else {}
    found, problems = [], []
    for name, at in places.items():
        try:
            if secret := stored.get(name):
                found.append(engine.Secret(name, decrypt(secret.encrypted), tuple(secret.hosts)))
            else:
                problems.append(Problem(_missing(name), at))
        except ConfigError as error:
            problems.append(Problem(f"The secret {name} cannot be read. {error}", at))
    if problems:
        raise RulesError(problems)
    return engine.Secrets(found)


def _missing(name: str) -> str:
    names = {one.lower(): one for one in Secret.objects.values_list("name", flat=True)}
    close = get_close_matches(name.lower(), names, n=1)
    hint = f"Did you mean {names[close[0]]!r}? " if close else ""
    return f"There is no secret {name!r}. {hint}An admin adds one under Admin, Secrets, or with `webcrawl secret`."


def secret_or_404(name: str) -> Secret:
    if NAME.fullmatch(name) and (secret := Secret.objects.filter(name=name).first()):
        return secret
    raise Http404(f"There is no secret {excerpt(name)}.")


def is_readable(secret: Secret) -> bool:
    try:
        decrypt(secret.encrypted)
    except ConfigError:
        return False
    return True


def create_secret(name: str, value: str, hosts: Sequence[Any]) -> Secret:
    name, listed = checked_name(name), checked_hosts(hosts)
    if not (value := _checked_value(value)):
        raise BadInput("value", "The value is missing. Paste the token, password or cookie.")
    try:
        with transaction.atomic():
            return Secret.objects.create(name=name, encrypted=encrypt(value), hosts=listed)
    except IntegrityError as error:
        raise Conflict(f"A secret named {name!r} already exists. Choose another name, or edit that one.") from error


def change_secret(secret: Secret, value: str, hosts: Sequence[Any] | None) -> None:
    """An empty or masked value keeps the real one."""
    changes: dict[str, Any] = {} if hosts is None else {"hosts": checked_hosts(hosts)}
    if value := _checked_value(value):
        changes["encrypted"] = encrypt(value)
    Secret.objects.filter(pk=secret.pk).update(**changes, updated_at=(now := timezone.now()))
    vars(secret).update(changes, updated_at=now)


def warnings_about(value: str) -> list[str]:
    if 0 < len(_checked_value(value)) < MIN_MASKED:
        return [
            f"A value of fewer than {MIN_MASKED} characters is not masked where a site repeats it without its name."
        ]
    return []


def checked_name(name: str) -> str:
    if not NAME.fullmatch(name := name.strip()):
        raise BadInput("name", NAME_RULE)
    return name


def _checked_value(value: str) -> str:
    if len(value) > MAX_VALUE:
        raise BadInput("value", f"The value is longer than the limit of {MAX_VALUE:,} characters.")
    value = value.replace("\r\n", "\n").strip()
    return "" if _MASKED.fullmatch(value) else value


def checked_hosts(typed: Sequence[Any]) -> list[str]:
    """Each text may hold several hosts, and an address stands for its host."""
    if not all(isinstance(text, str) for text in typed):
        raise BadInput("hosts", 'hosts must be a list of texts, such as ["api.example.com"].')
    words = [word for text in typed for word in re.split(r"[\s,;]+", text) if word]
    if not 0 < len(words) <= MAX_HOSTS:
        raise BadInput("hosts", f"Name the hosts that may get it, such as api.example.com: 1 to {MAX_HOSTS:,} of them.")
    return list(dict.fromkeys(map(_checked_host, words)))


def _checked_host(word: str) -> str:
    if (parts := _HOST.fullmatch(word)) and (url := web_url(f"http://{parts[2]}:{parts[3] or 80}/")):
        name = host_of(url).removesuffix(f":{int(parts[3] or 80)}")
        if name[0] != "." and (not parts[1] or "." in name.rstrip(".")):
            return (parts[1] or "") + name + (f":{int(parts[3])}" if parts[3] else "")
    raise BadInput("hosts", f"{excerpt(word)} is not a host. Write api.example.com, example.com:8443 or *.example.com.")
