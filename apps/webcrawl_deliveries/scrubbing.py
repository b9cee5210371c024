"""Takes credentials out of an error, in each form in which a server or a library may echo them."""

import re
from collections.abc import Iterable

from webcrawl.engine.echoes import forms_of, hide
from webcrawl.rules.values import clean_text
from webcrawl_accounts.secrets import MASK

MAX_ERROR_LENGTH = 500


def scrub(text: str, hidden: Iterable[str]) -> str:
    forms = {form for value in hidden if value for form in (repr(value.encode())[2:-1], *forms_of(value))}
    text = hide(text.encode(errors="replace"), dict.fromkeys(forms, MASK)).decode(errors="replace")
    for form in sorted(forms, key=len, reverse=True):
        text = text.replace(form, MASK) if len(form) > 5 else re.sub(rf"\b{re.escape(form)}\b", MASK, text)
    return clean_text(" ".join(text.split()))[:MAX_ERROR_LENGTH]
