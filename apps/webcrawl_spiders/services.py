from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Max, QuerySet

from webcrawl import demo
from webcrawl.engine.visitor import start_origins
from webcrawl.errors import Conflict
from webcrawl.rules.errors import Problem, RulesError
from webcrawl.rules.loading import LoadedRules, load_rules
from webcrawl.rules.values import clean_text
from webcrawl_accounts.models import User
from webcrawl_spiders.models import Spider, Version
from webcrawl_spiders.secrets import move_credentials

MAX_NOTE = 2000


def server_spiders() -> QuerySet[Spider]:
    return Spider.objects.filter(file="")


def save_spider(
    text: str, user: User | None, spider: Spider | None = None, *, based_on: int | None = None, note: str = ""
) -> Version:
    """Creates a spider, or gives one a new version. `based_on` is the version that the editor was opened with."""
    loaded = load_rules(text.replace("\r\n", "\n"))
    origins = origins_of(loaded, None)
    name = loaded.rules.name or (spider and spider.name)
    if not name:
        raise RulesError([Problem("A saved spider needs a name. Add a line such as `name: my-shop`.", ("name",), 1)])
    try:
        with transaction.atomic():
            if spider is None:
                return _add_version(Spider.objects.create(name=name), loaded, origins, user, note)
            Spider.objects.filter(pk=spider.pk).update(name=name)  # Also the lock that orders two saves.
            spider.name = name
            _refuse_if_overtaken(spider, based_on)
            return _add_version(spider, loaded, origins, user, note)
    except IntegrityError as error:
        raise Conflict(f"A spider named {name!r} already exists. Choose another name, or edit that one.") from error


@transaction.atomic
def save_candidate(text: str, user: User | None, spider: Spider, *, based_on: int | None, note: str) -> Version:
    """A version that is not the current one."""
    loaded = load_rules(text.replace("\r\n", "\n"))
    origins = origins_of(loaded, None)
    if loaded.rules.name not in (None, "", spider.name):
        raise RulesError([Problem("A canary cannot rename the spider. Save the new name by itself.", ("name",))])
    Spider.objects.select_for_update(no_key=True).get(pk=spider.pk)
    _refuse_if_overtaken(spider, based_on)
    version = _add_version(spider, loaded, origins, user, note, is_candidate=True)
    if not version.is_candidate:
        raise Conflict(f"These are the rules of the current version, {version.number}. Change them to try a canary.")
    return version


def _refuse_if_overtaken(spider: Spider, based_on: int | None) -> None:
    if based_on is not None and (latest := spider.latest_version().number) != based_on:
        raise Conflict(
            f"Someone saved version {latest} while you edited. "
            "Save again to replace it, or discard your draft to see it."
        )


@transaction.atomic
def version_for_file(file: Path, loaded: LoadedRules, params: Mapping[str, Any] | None = None) -> Version:
    name = loaded.rules.name or clean_text(file.stem)
    spider, _ = Spider.objects.update_or_create(file=clean_text(str(file)), defaults={"name": name})
    return _add_version(spider, loaded, origins_of(loaded, params), None)


def params_for_file(version: Version, loaded: LoadedRules, params: Mapping[str, Any]) -> dict[str, Any]:
    """The params, with the stored defaults for the file's own, which may hold credentials."""
    stored = (loaded if version.text == loaded.text else load_rules(version.text)).rules.params
    return {name: stored[name] if value == loaded.rules.params[name] else value for name, value in params.items()}


def ensure_demo_spider(user: User) -> Spider:
    text = demo.spider_rules()
    return server_spiders().filter(name=load_rules(text).rules.name).first() or save_spider(text, user).spider


def origins_of(loaded: LoadedRules, params: Mapping[str, Any] | None) -> set[str]:
    return {origin for plan in loaded.plans(params) for origin in start_origins(plan)}


def _add_version(
    spider: Spider,
    loaded: LoadedRules,
    origins: Set[str],
    user: User | None,
    note: str = "",
    *,
    is_candidate: bool = False,
) -> Version:
    """Rules that equal the current ones give that version."""
    if len(note) > MAX_NOTE:
        raise RulesError([Problem(f"A note has at most {MAX_NOTE:,} characters. Shorten it.", ("note",))])
    # A candidate must leave the credentials that the current version uses as they are.
    loaded, notes = move_credentials(spider, loaded, origins, may_replace=not is_candidate)
    version = spider.versions.filter(is_candidate=False).order_by("-number").first()
    if version is None or version.text != loaded.text:
        version = spider.versions.create(
            number=(spider.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
            text=loaded.text,
            description=loaded.rules.description
            or (loaded.rules.python and "A Python spider")
            or loaded.rules.source.summary,
            note=" ".join(clean_text(note).split()),
            is_candidate=is_candidate,
            created_by=user,
        )
    version.notes = notes
    return version


def latest_versions(spiders: list[Spider]) -> dict[int, Version]:
    """By spider, in one query."""
    saved = Version.objects.filter(spider__in=spiders, is_candidate=False)
    newest = saved.values("spider").annotate(newest=Max("pk")).values("newest")
    return {version.spider_id: version for version in Version.objects.filter(pk__in=newest)}
