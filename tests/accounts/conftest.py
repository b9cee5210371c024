import pytest
from django.conf import settings
from django.test import override_settings


@pytest.fixture(autouse=True)
def quick_clients():
    """Otherwise each new client lists all static files, and each password takes half a second."""
    middleware = [name for name in settings.MIDDLEWARE if "servestatic" not in name]
    with override_settings(MIDDLEWARE=middleware, PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        yield


@pytest.fixture
def admin(db):
    """The client of the admin ada, with a session and a token."""
    from tests.accounts.people import client_for, person  # Only once Django is set up.

    return client_for(person("ada", "admin"))
