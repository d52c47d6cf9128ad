import unicodedata

import pytest

from pipeline.accounts import Accounts, LoginRefused
from pipeline.site import Site


@pytest.fixture
def site(tmp_path):
    return Site.create(tmp_path / "site")


def test_the_files_are_private_and_hold_nothing_that_logs_in(site):
    accounts, password = Accounts(site), "crème brûlée 4 two"
    accounts.add("Zoë", "operator", password)
    session = accounts.log_in(*(unicodedata.normalize("NFD", one) for one in (" ZOË", password)))
    secrets = [password, session, accounts.add_token("zoë")[1], accounts.login_link("zoë")]
    files = list(site.folder.iterdir())
    stored = b"".join(file.read_bytes() for file in files)
    assert b"$argon2id$" in stored
    assert not [secret for secret in secrets if secret.encode() in stored]
    assert {file.stat().st_mode & 0o077 for file in files} == {0}
    assert accounts.holder("session", session).name == "zoë"
    assert accounts.holder("token", session) is None


def test_an_account_without_a_password_cannot_log_in(site):
    Accounts(site).add("metrics", "viewer")
    with pytest.raises(LoginRefused):
        Accounts(site).log_in("metrics", "")


def test_the_first_link_ends_when_an_admin_comes_another_way(site):
    accounts = Accounts(site)
    link = accounts.first_link()
    accounts.add("ann", "admin", "a long password")
    with pytest.raises(LoginRefused):
        accounts.use_link(link, "another long password", "eve")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ANN", "viewer"), "already"),
        (("", "viewer"), "cannot name"),
        (("a/b", "viewer"), "cannot name"),
        (("=cmd", "viewer"), "cannot name"),
        (("bo", "root"), "'root' is not a role"),
        (("bo", "viewer", "short"), "not 5"),
    ],
)
def test_bad_accounts_are_refused(site, arguments, message):
    accounts = Accounts(site)
    ann = accounts.add("ann", "admin")
    with pytest.raises(ValueError, match=message):
        accounts.add(*arguments)
    assert accounts.all() == [ann]
