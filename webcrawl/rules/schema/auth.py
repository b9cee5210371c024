"""How a spider signs in."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from webcrawl.rules.errors import SettingError, excerpt
from webcrawl.rules.schema.base import HEADER_NAME, Section, Text
from webcrawl.rules.urls import web_url

KEYS = {
    "form": ("url", "username", "password", "selector", "username_field", "fields"),
    "cookies": ("cookies", "path", "source"),
    "token": ("token", "header", "scheme"),
    "basic": ("username", "password"),
    "oauth": ("token_url", "client_id", "client_secret", "scope", "refresh_token", "client_auth", "fields"),
}
"""What each type reads, beside `signed_out_when`."""
_NEEDED = {"form": ("url",), "token": ("token",), "basic": ("username",), "oauth": ("token_url",)}


def _check_address(text: str) -> str:
    if re.search(r"\{(?!secret\.)", text):
        raise ValueError("Params are not filled in here. Write the address, or a path such as /login.")
    if not (text.startswith("/") or web_url(text)):
        raise ValueError(f"{excerpt(text)} is not a web address. Start it with https://, or with / for a path.")
    return text


def _check_header(name: str) -> str:
    if not HEADER_NAME.fullmatch(name):
        raise ValueError(f"{excerpt(name)} is not a header's name. Remove spaces and colons.")
    return name


def _check_sign(path: str) -> str:
    from webcrawl.rules.blocking import BlockTest

    BlockTest(path)
    return path


def _check_selector(css: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(css)
    except SelectolaxError:
        raise SettingError(f"{excerpt(css)} is not valid CSS. Write a selector such as form#login.") from None
    return css


Address = Annotated[Text, AfterValidator(_check_address)]


class Auth(Section):
    type: Literal["form", "cookies", "token", "basic", "oauth"]
    url: Address | None = Field(None, description="form: the page with the sign-in form.")
    username: Text | None = Field(None, description="form, basic.")
    password: Text | None = Field(None, description="form, basic.")
    selector: Annotated[Text, AfterValidator(_check_selector)] | None = Field(
        None, description="form: which form, if not the first that asks for one password."
    )
    username_field: Text | None = Field(None, description="form: its name, if not the box before the password.")
    fields: dict[str, Text] = Field({}, description="form, oauth: further values to send. Hidden ones are found.")
    cookies: Text | None = Field(None, description="cookies: a Cookie header, or the text of an exported file.")
    path: Text | None = Field(None, description="cookies: a file beside the rules. On a server, an upload.")
    source: Literal["file"] | None = Field(None, description="cookies: may stand beside `path`.")
    token: Text | None = Field(None, description="token: the token or API key.")
    header: Annotated[Text, AfterValidator(_check_header)] = Field("Authorization", description="token: its header.")
    scheme: Text | None = Field(None, description="token: the word before it. Bearer, in Authorization.")
    token_url: Address | None = Field(None, description="oauth: where tokens are issued.")
    client_id: Text | None = Field(None, description="oauth.")
    client_secret: Text | None = Field(None, description="oauth.")
    scope: Text | None = Field(None, description="oauth: separated by spaces.")
    refresh_token: Text | None = Field(None, description="oauth: without one, the client signs in as itself.")
    client_auth: Literal["basic", "body"] = Field("basic", description="oauth: where the client's secret is sent.")
    signed_out_when: Annotated[Text, AfterValidator(_check_sign)] | None = Field(
        None, description="A path that matches only when the session has ended, such as a.sign-in."
    )

    @model_validator(mode="before")
    @classmethod
    def _correct_guesses(cls, data: Any) -> Any:
        for guess, meant in (("login_url", "url"), ("file", "path"), ("user", "username")):
            if isinstance(data, dict) and guess in data:
                raise ValueError(f"Unknown key {guess!r}. Did you mean {meant!r}?")
        if isinstance(data, dict) and isinstance(data.get("cookies"), dict | list):
            raise ValueError('Write `cookies` as one text, as in "name=value; other=value".')
        return data

    @model_validator(mode="after")
    def _check_keys(self) -> Auth:
        own = KEYS[self.type]
        if odd := sorted(self.model_fields_set - {"type", "signed_out_when", *own}):
            raise ValueError(f"The type {self.type} does not use `{odd[0]}`. Remove it. It uses: {', '.join(own)}.")
        if missing := next((key for key in _NEEDED.get(self.type, ()) if not getattr(self, key)), None):
            raise ValueError(f"The type {self.type} needs `{missing}`. Add it.")
        if self.type == "form" and not (self.password or self.fields):
            raise ValueError("The type form needs `password`. Add it.")
        if self.type == "cookies" and bool(self.cookies) == bool(self.path):
            raise ValueError("The type cookies needs either `cookies` with their text, or `path` with a file's name.")
        if self.type == "oauth" and not (self.client_id or self.refresh_token):
            raise ValueError("The type oauth needs `client_id`. Add it.")
        return self
