"""Short, sturdy selectors for what a user points at, each tried with the engine's own paths before it is given."""

from webcrawl.rules.suggest.field_paths import field_selector
from webcrawl.rules.suggest.kin import enclosing_record
from webcrawl.rules.suggest.page_paths import unique_selector
from webcrawl.rules.suggest.record_paths import record_selector

__all__ = ["enclosing_record", "field_selector", "record_selector", "unique_selector"]
