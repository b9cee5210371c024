"""A spider's versions, and going back to one."""

from django.http import Http404

from webcrawl.errors import Conflict
from webcrawl_accounts.models import User
from webcrawl_spiders.models import Spider, Version
from webcrawl_spiders.services import save_spider

MAX_NUMBER = 2**31 - 1


def list_versions(spider: Spider, *, before: int, limit: int) -> list[Version]:
    """Newest first, with the candidates."""
    found = spider.versions.filter(number__lt=min(before, MAX_NUMBER)).select_related("created_by", "canary__run")
    return list(found.defer("text").order_by("-number")[:limit])


def version_or_404(spider: Spider, number: int) -> Version:
    if version := spider.versions.filter(number=min(number, MAX_NUMBER)).first():
        return version
    raise Http404(f"{spider.name} has no version {number}.")


def predecessor(version: Version) -> Version | None:
    """The version that was current when this one was made."""
    return version.spider.versions.filter(is_candidate=False, number__lt=version.number).order_by("number").last()


def roll_back(version: Version, user: User | None, *, note: str = "", based_on: int | None = None) -> Version:
    """A new version with that one's text. Raises RulesError if those rules no longer load."""
    current = version.spider.latest_version()
    if based_on not in (None, current.number):
        raise Conflict(f"Version {current.number} was saved meanwhile. Look at it, and then restore again.")
    if current.text == version.text:
        raise Conflict(f"The current version, {current.number}, already has these rules.")
    note = f"Restored version {version.number}. {note}"
    return save_spider(version.text, user, version.spider, based_on=current.number, note=note)
