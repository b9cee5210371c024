import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from tests.accounts.people import client_for, is_signed_in, person, send, shown_once, sign_in
from tests.support.install import PASSWORD
from webcrawl.errors import Conflict
from webcrawl.logs import scrub
from webcrawl_accounts import users
from webcrawl_accounts.models import Link, User
from webcrawl_accounts.services import ensure_user

NEW = "another long password"


def test_an_invitation_works_once_and_gives_its_role(admin):
    link = urlsplit(shown_once(admin.post("/admin/users/", {"name": " bo ", "role": "viewer"}))).path
    code, guest = link.split("/")[2], Client()
    assert code not in str(list(Link.objects.values())) + scrub(f"Internal Server Error: {link}")
    assert [guest.get(link).status_code for _ in range(2)] == [200, 200]
    assert "too common" in guest.post(link, {"password": "password"}).text
    assert guest.post(link, {"password": NEW}).status_code == 302
    assert (is_signed_in(guest), guest.post("/try-demo/").status_code) == (True, 403)
    assert Client().post(link, {"password": PASSWORD}).status_code == 410
    assert sign_in("bo", NEW).status_code == 302


@pytest.mark.parametrize("how", ["expired", "replaced", "deactivated"])
def test_a_link_stops_working(admin, how):
    link = urlsplit(send(admin, "POST", "users/", {"name": "bo", "role": "editor"})["link"]).path
    if how == "expired":
        Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif how == "replaced":
        send(admin, "POST", "users/bo/link/")
    else:
        for active in (False, True):
            send(admin, "PATCH", "users/bo/", {"active": active})
    assert Client().post(link, {"password": NEW}).status_code == 410


def test_odd_and_taken_names_are_refused(admin):
    for name, status in [("ADA", 409), ("", 400), ("a b", 400), ("..", 400), ("a/b", 400), ("x" * 151, 400)]:
        send(admin, "POST", "users/", {"name": name, "role": "viewer"}, expect=status)
        assert admin.post("/admin/users/", {"name": name + "\0", "role": "viewer"}).status_code == 400
    assert admin.post("/admin/users/", {"name": "bo", "role": "owner"}).status_code == 400
    assert User.objects.count() == 1


def test_a_new_password_ends_the_other_sessions(admin):
    bo = person("bo")
    here, there = client_for(bo), client_for(bo)
    assert "not your current" in here.post("/account/password/", {"current": "wrong", "password": NEW}).text
    assert is_signed_in(there)
    here.post("/account/password/", {"current": PASSWORD, "password": NEW})
    assert (is_signed_in(here), is_signed_in(there)) == (True, False)
    Client().post(urlsplit(shown_once(admin.post("/admin/users/bo/link/"))).path, {"password": PASSWORD})
    assert not is_signed_in(here)
    send(here, "POST", "account/password/", {"current": PASSWORD, "password": NEW})
    assert sign_in("bo", NEW).status_code == 302


def test_guesses_at_the_current_password_are_told_how_long_to_wait(admin):
    bo, guess = client_for(person("bo")), {"current": "wrong", "password": NEW}
    for _ in range(5):
        send(bo, "POST", "account/password/", guess, expect=400)
    assert "15 minutes" in str(send(bo, "POST", "account/password/", guess, expect=429))


def test_a_deactivated_user_is_refused_everywhere_and_old_sessions_stay_ended(admin):
    bo, idle = client_for(user := person("bo")), client_for(user)
    send(admin, "DELETE", "users/bo/", expect=409)
    admin.post("/admin/users/bo/deactivate/")
    assert (is_signed_in(bo), sign_in("bo").status_code) == (False, 200)
    assert {bo.get(path).status_code for path in ("/api/v1/spiders/", "/metrics")} == {401}
    admin.post("/admin/users/bo/activate/")
    assert (is_signed_in(idle), send(bo, "GET", "account/")["name"]) == (False, "bo")
    send(admin, "PATCH", "users/bo/", send(admin, "GET", "users/bo/") | {"active": False})
    send(admin, "DELETE", "users/bo/")
    assert [one["name"] for one in send(admin, "GET", "users/")["results"]] == ["ada"]


def test_the_last_admin_stays_and_an_invited_one_does_not_count(admin):
    send(admin, "POST", "users/", {"name": "bo", "role": "admin"})
    for change in ({"role": "editor"}, {"active": False}):
        assert "last admin" in send(admin, "PATCH", "users/ada/", change, expect=409)["detail"]
    assert "last admin" in admin.post("/admin/users/ada/deactivate/", follow=True).text
    person("bo", "admin")
    assert admin.post("/admin/users/ada/role/", {"role": "viewer"}).url == "/"
    assert admin.get("/admin/users/").status_code == 403


def test_no_changes_at_once_leave_the_server_without_an_admin(db):
    names, chance = [person(f"admin{number}", "admin").username for number in range(4)], random.Random(8)

    def change(name, wish):
        try:
            users.change_user(User.objects.get(username=name), **wish)
        except Conflict:
            return
        finally:
            connection.close()

    for _ in range(4):
        User.objects.update(role="admin", is_active=True)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(change, names, chance.choices([{"role": "viewer"}, {"is_active": False}], k=4)))
        assert User.objects.filter(role="admin", is_active=True).count() == 1


def test_a_page_whose_subject_was_deleted_meanwhile_is_not_found(admin, monkeypatch):
    gone = person("bo")
    User.objects.filter(pk=gone.pk).delete()
    monkeypatch.setattr("webcrawl_accounts.views.admin.user_or_404", lambda _: gone)
    answer = admin.post("/admin/users/bo/deactivate/")
    assert (answer.status_code, "deleted just now" in answer.text) == (404, True)


def test_a_first_admin_typed_in_full_width_letters_is_the_user_who_has_a_token_already(db):
    known = ensure_user("ada", None)
    answer = Client().post(f"/setup/{users.make_setup_code()}/", {"username": "ａｄａ", "password": PASSWORD})
    assert (answer.status_code, list(User.objects.values_list("pk", "role"))) == (302, [(known.pk, "admin")])
