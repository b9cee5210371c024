"""Users and their clients, in the test's own process."""

import re

from asgiref.testing import ApplicationCommunicator
from django.test import Client

from tests.support.install import PASSWORD
from webcrawl.asgi import application
from webcrawl_accounts import users
from webcrawl_accounts.models import Event
from webcrawl_accounts.services import issue_token


def person(name, role="editor"):
    return users.let_in(name, PASSWORD, role)


def bearer(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def client_for(user):
    client = bearer(issue_token(user, "test"))
    client.force_login(user)
    return client


def send(client, method, path, body=None, expect=None):
    answer = getattr(client, method.lower())(f"/api/v1/{path}", body or {}, content_type="application/json")
    assert answer.status_code == expect if expect else answer.status_code < 300, answer.content
    return answer.json() if answer.content else None


def sign_in(name, password=PASSWORD, client=None, address="127.0.0.1", **form):
    form |= {"username": name, "password": password}
    return (client or Client()).post("/sign-in/", form, REMOTE_ADDR=address)


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def shown_once(page):
    return re.search(r'class="once"><input readonly value="([^"]+)"', page.text)[1].replace("&amp;", "&")


def logged(**filters):
    return list(Event.objects.filter(**filters).order_by("pk").values_list("user", "action", "outcome"))


def headers_of(client):
    cookie = "; ".join(f"{name}={one.value}" for name, one in client.cookies.items())
    return {"cookie": cookie, "authorization": client.defaults.get("HTTP_AUTHORIZATION", "")}


async def open_socket(path, headers):
    """None if it is refused."""
    pairs = [(name.encode(), text.encode()) for name, text in ({"host": "testserver"} | headers).items()]
    socket = ApplicationCommunicator(application, {"type": "websocket", "path": path, "headers": pairs})
    await socket.send_input({"type": "websocket.connect"})
    return socket if (await socket.receive_output(30))["type"] == "websocket.accept" else None


async def opens(path, headers):
    if socket := await open_socket(path, headers):
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.wait(30)
    return bool(socket)
