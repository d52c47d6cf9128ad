import shutil

import pytest
from argon2 import PasswordHasher
from fastapi.testclient import TestClient

from deploy.api import create_app
from deploy.measure.large_site import make_large_site
from pipeline.accounts import Accounts, passwords
from pipeline.site import Site
from reid import Matcher

PASSWORD = "correct horse battery"
ROLES = ("viewer", "operator", "admin")


@pytest.fixture(scope="session")
def made_up_site(tmp_path_factory):
    """80 tracks on 2 cameras. Tracks 1 to 4 are person 1, 5 to 8 are person 2, and so on."""
    site = make_large_site(tmp_path_factory.mktemp("api") / "site", 80, cameras=2)
    site.use_matcher(Matcher("lomo", "l2"))  # vectors of the pictures, so that images match too
    return site


@pytest.fixture
def site(made_up_site, tmp_path, monkeypatch):
    """With an account named after each role."""
    monkeypatch.setattr(passwords, "_HASHER", PasswordHasher(1, 8, 1))
    copy = Site(shutil.copytree(made_up_site.folder, tmp_path / "site"))
    for role in ROLES:
        Accounts(copy).add(role, role, PASSWORD)
    return copy


@pytest.fixture
def app(site):
    return create_app(site)


@pytest.fixture
def browser(app):
    """Gives a client that sends what the console does, logged in if it is given a name."""

    def open_as(name=None, address="192.0.2.1"):
        headers = {"X-Requested-With": "retrace"}
        client = TestClient(app, "http://localhost", headers=headers, client=(address, 1))
        client.log_in = lambda name, password=PASSWORD: client.post(
            "/api/login", json={"name": name, "password": password}
        )
        if name:
            client.log_in(name).raise_for_status()
        return client

    return open_as
