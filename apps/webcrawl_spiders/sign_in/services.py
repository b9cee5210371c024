import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from webcrawl.engine import preview
from webcrawl.engine.auth.cookie_files import read_cookies
from webcrawl.errors import Conflict
from webcrawl.rules.editing.draft import Draft, EditError
from webcrawl.rules.errors import PageError, RulesError, SettingError
from webcrawl.rules.loading import load_rules
from webcrawl.rules.markers import PLACEHOLDER
from webcrawl.rules.phrases import plural
from webcrawl.rules.schema.auth import KEYS
from webcrawl.rules.yaml_text import parse_yaml
from webcrawl.web.query import BadInput
from webcrawl_accounts.models import User
from webcrawl_accounts.secrets import MASK
from webcrawl_spiders.cookie_files import store_upload
from webcrawl_spiders.equipping import equip_preview
from webcrawl_spiders.models import Spider, Version
from webcrawl_spiders.services import origins_of, save_spider

CREDENTIALS = ("password", "token", "client_secret", "refresh_token", "cookies")


@dataclass(frozen=True)
class Trial:
    ok: bool
    message: str
    items: int = 0


def written_auth(version: Version) -> dict[str, Any]:
    return dict(parse_yaml(version.text).data.get("auth") or {})


def save_sign_in(spider: Spider, given: Mapping[str, Any], user: User) -> Version:
    """Nothing removes the sign-in. A credential that is left out or masked keeps its value; an empty one is removed."""
    version = spider.latest_version()
    loaded, present = load_rules(version.text), written_auth(version)
    auth, upload, notes = {key: value for key, value in given.items() if value != MASK}, "", []
    if auth.get("type") == present.get("type"):
        kept = [key for key in KEYS.get(str(auth.get("type")), ()) if key in (*CREDENTIALS, "path", "source")]
        auth |= {key: present[key] for key in kept if key in present and key not in auth}
    origins, text = origins_of(loaded, None), given.get("cookies")
    if auth.get("type") == "cookies" and text and text != MASK and not PLACEHOLDER.fullmatch(text):
        try:
            file = read_cookies(text, origins, now=time.time())
        except SettingError as error:
            raise BadInput("cookies", str(error)) from error
        notes, auth["cookies"] = file.notes, file.text
        if auth.get("path") and loaded.rules.name:  # Rules that are also run as a file go on naming theirs.
            upload = auth.pop("cookies")
        else:
            auth |= {"path": "", "source": ""}
    elif "path" not in given and text and text != MASK:
        auth |= {"path": "", "source": ""}
    auth = {key: value for key, value in auth.items() if value not in ("", {})}
    with transaction.atomic():
        if upload:
            store_upload(spider, auth["path"], upload, origins)
        saved = save_spider(_with_auth(version.text, auth), user, spider, based_on=version.number)
    saved.notes = notes
    return saved


def _with_auth(text: str, auth: dict[str, Any]) -> str:
    try:
        draft = Draft(text)
        if auth:
            draft.update(("auth",), auth)
        else:
            draft.remove(("auth",))
    except EditError as error:
        raise Conflict(str(error)) from error
    return draft.text


def try_sign_in(spider: Spider) -> Trial:
    """Signs in afresh, and reads the first page."""
    try:
        plan = load_rules(spider.latest_version().text).plans()[0]
        if not plan.rules.auth:
            raise Conflict(f"{spider.name} has no sign-in to test. Set one up first.")
        equipment = equip_preview(plan)
        equipment.keyring.scope = uuid.uuid4().hex
        shown = preview.preview_site(plan, equipment, max_links=0, cache={})
    except (PageError, RulesError) as error:
        return Trial(False, str(error))
    if count := len(shown.records):
        return Trial(True, f"The site let the spider in, and its first page gave {plural(count, 'item')}.", count)
    return Trial(
        True, "The site did not refuse the spider, but its first page gave no items. Look at it in the editor."
    )
