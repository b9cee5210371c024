"""What a spider's data shows of its fields, and whether it can tell a changed record from a new one."""

from functools import cached_property

from webcrawl.errors import Conflict
from webcrawl.rules.editing.draft import Draft, EditError
from webcrawl.rules.errors import RulesError
from webcrawl.rules.finishing import KEYLESS_BYTES, key_fields
from webcrawl.rules.loading import load_rules
from webcrawl.rules.values import as_text
from webcrawl.web.query import choice
from webcrawl_accounts.models import User
from webcrawl_alerts.matching import number_in
from webcrawl_alerts.models import Alert
from webcrawl_datasets.models import Dataset
from webcrawl_datasets.reading import list_records
from webcrawl_spiders.models import Spider
from webcrawl_spiders.services import save_spider

RECORDS = 200
_STEADY = ("id", "sku", "url", "link", "title", "name")


class Sample:
    """Of the latest dataset. Before the first accepted run it knows nothing."""

    def __init__(self, spider: Spider) -> None:
        self.spider = spider
        self.dataset = spider.datasets.filter(generation__gt=0).order_by("-updated_at").first() or Dataset()
        self.fields: list[str] = self.dataset.columns
        self.records = [one.data for one in list_records(self.dataset, limit=RECORDS)] if self.dataset.pk else []

    def has_numbers(self, field: str) -> bool:
        """It may have, if it is always empty."""
        values = [value for one in self.records if (value := one.get(field)) not in (None, "")]
        return not values or any(number_in(value) is not None for value in values)

    @cached_property
    def needs_key(self) -> bool:
        if not (self.dataset.pk and is_keyless(self.dataset)):
            return False
        try:
            return not key_fields(load_rules(self.spider.latest_version().text).rules)
        except RulesError:
            return False

    def key_choices(self) -> list[str]:
        """Texts and ids that every record has, and hardly two share. The likeliest first."""

        def tells_apart(name: str) -> bool:
            values = [one.get(name) for one in self.records]
            kinds = (str, int) if name.lower().endswith(_STEADY) else (str,)
            is_filled = all(value != "" and type(value) in kinds for value in values)
            return is_filled and "price" not in name.lower() and len(set(map(as_text, values))) == len(values)

        def rank(name: str) -> int:
            return next((at for at, word in enumerate(_STEADY) if name.lower().endswith(word)), len(_STEADY))

        return sorted(filter(tells_apart, self.fields), key=rank) if self.needs_key else []

    def set_key(self, field: str, user: User) -> None:
        """As a new version of the rules. The next run keeps each record's history."""
        version = self.spider.latest_version()
        try:
            (draft := Draft(version.text)).set(("key",), [choice({"key": field}, "key", self.fields)])
            save_spider(draft.text, user, self.spider, based_on=version.number)
        except (EditError, RulesError) as error:
            raise Conflict(f"The key cannot be set here. Set it in the rules. {error}") from error


def is_keyless(dataset: Dataset) -> bool:
    """Its records are known by all that they hold."""
    return not dataset.key and any(len(one.key) > KEYLESS_BYTES for one in list_records(dataset, limit=5))


def blind_spot(alert: Alert, dataset: Dataset, *, lacks_key: bool) -> str:
    """Why it cannot match, whatever the site does."""
    lost = [name for name in (alert.field, alert.only_field) if name and name not in dataset.columns]
    if lost and dataset.columns:
        return f"The spider has no field {lost[0]!r}. Choose another."
    if alert.when in ("added", "removed") or not (lacks_key or alert.field in (dataset.key or ())):
        return ""
    cause = "The spider has no key" if lacks_key else f"{alert.field} is part of the spider's key"
    return (
        f"{cause}, so a record that changes counts as removed and new, and this alert cannot match. "
        "Give the spider a key that stays the same, such as the link."
    )
