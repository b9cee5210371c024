import pytest
from django.test import override_settings


@pytest.fixture(autouse=True)
def quick_hashes():
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        yield


@pytest.fixture
def admin(db):
    """The client of the admin ada, with a session and a token."""
    from tests.accounts.people import client_for, person  # Only once Django is set up.

    return client_for(person("ada", "admin"))
