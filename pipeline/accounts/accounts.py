"""A site's accounts, with their sessions, tokens and one-time links."""

import os
import secrets
import time
from dataclasses import replace
from sqlite3 import Connection
from typing import Literal

from pipeline import audit
from pipeline.accounts.credentials import VALID, issue, stored_tokens, valid
from pipeline.accounts.passwords import checked_name, hash_password, is_password, plain_name
from pipeline.accounts.records import Account, LoginRefused, Role, Token, transaction
from pipeline.site import Site
from pipeline.store import NotFound

_ACCOUNT = "name, accounts.role, accounts.created_at, password"


class Accounts:
    """Nothing is cached, so a change holds at once in a running server. `by` is for the audit log.

    >>> import tempfile
    >>> accounts = Accounts(Site.create(tempfile.mkdtemp()))
    >>> _ = accounts.add("ann", "operator")
    >>> token, secret = accounts.add_token("ann", "night report", "viewer")
    >>> print(accounts.holder("token", secret).role)
    viewer
    """

    def __init__(self, site: str | os.PathLike[str]) -> None:
        self._site = Site(site)
        self._file = self._site.folder / "accounts.sqlite"

    def all(self) -> list[Account]:
        with transaction(self._file) as database:
            rows = database.execute(f"SELECT {_ACCOUNT} FROM accounts ORDER BY name")
            return [_account(*row) for row in rows]

    def add(
        self, name: str, role: Role | str, password: str | None = None, by: str | None = None
    ) -> Account:
        """Without a password, the account is for tokens, or its user sets one by `login_link`."""
        hashed = None if password is None else hash_password(password)
        with transaction(self._file, writing=True) as database:
            account = _insert(database, name, Role(role), hashed)
            audit.record(self._site, "add account", by, name=account.name, role=account.role)
        return account

    def set_role(self, name: str, role: Role | str, by: str | None = None) -> Account:
        with transaction(self._file, writing=True) as database:
            account = replace(_find(database, name), role=Role(role))
            if account.role != Role.ADMIN:
                _keep_an_admin(database, account.name)
            query = "UPDATE accounts SET role = ? WHERE name = ?"
            database.execute(query, (account.role, account.name))
            audit.record(self._site, "set role", by, name=account.name, role=account.role)
        return account

    def remove(self, name: str, by: str | None = None) -> None:
        with transaction(self._file, writing=True) as database:
            name = _find(database, name).name
            _keep_an_admin(database, name)
            database.execute("DELETE FROM accounts WHERE name = ?", (name,))
            audit.record(self._site, "remove account", by, name=name)

    def log_in(self, name: str, password: str, new_password: str | None = None) -> str:
        """The secret of a new session. A new password ends all other sessions, links and tokens."""
        name, query = plain_name(name), "SELECT max(password) FROM accounts WHERE name = ?"
        with transaction(self._file) as database:
            (hashed,) = database.execute(query, (name,)).fetchone()
        if is_password(password, hashed):
            new = None if new_password is None else hash_password(new_password)
            with transaction(self._file, writing=True) as database:
                if database.execute(query, (name,)).fetchone() == (hashed,):  # not changed since
                    if new:
                        self._set_password(database, name, new)
                    return issue(database, "session", name)
        raise LoginRefused("The name or the password is wrong.")

    def log_out(self, session: str) -> None:
        with transaction(self._file, writing=True) as database:
            database.execute(f"DELETE FROM secrets WHERE {VALID}", valid("session", session))

    def holder(self, kind: Literal["session", "token"], secret: str) -> Account | None:
        """Whose session or token this is, with the role that it gives; None if it is not valid."""
        query = f"SELECT secrets.role, {_ACCOUNT} FROM secrets JOIN accounts ON name = account"
        with transaction(self._file) as database:
            row = database.execute(f"{query} WHERE {VALID}", valid(kind, secret)).fetchone()
        if row is None:
            return None
        most, account = Role(row[0]), _account(*row[1:])
        return account if most.covers(account.role) else replace(account, role=most)

    def login_link(self, name: str, by: str | None = None) -> str:
        """The secret of a link with which that account's user sets a new password, once."""
        with transaction(self._file, writing=True) as database:
            name = _find(database, name).name
            audit.record(self._site, "make link", by, name=name)
            return issue(database, "link", name)

    def first_link(self) -> str | None:
        """The secret of a link that makes the first admin; None once an admin can log in."""
        with transaction(self._file, writing=True) as database:
            return None if _working_admins(database) else issue(database, "link", None)

    def link_name(self, link: str) -> str | None:
        """The account that a link is for, or None if it makes the first admin."""
        with transaction(self._file) as database:
            return _link_name(database, link)

    def use_link(self, link: str, password: str, name: str = "admin") -> str:
        """Set the password, and return the secret of a session. `name` is for a first admin."""
        self.link_name(link)  # before any work is spent on a stranger
        hashed = hash_password(password)
        with transaction(self._file, writing=True) as database:
            name = _link_name(database, link) or _insert(database, name, Role.ADMIN, None).name
            database.execute(f"DELETE FROM secrets WHERE {VALID}", valid("link", link))
            self._set_password(database, name, hashed)
            return issue(database, "session", name)

    def tokens(self, name: str | None = None) -> list[Token]:
        """Those of one account, or all."""
        with transaction(self._file) as database:
            return stored_tokens(database, name and _find(database, name).name)

    def add_token(
        self, name: str, label: str = "", role: Role | str | None = None, by: str | None = None
    ) -> tuple[Token, str]:
        """A token with the account's role or a lower one, and its secret, which is not kept."""
        with transaction(self._file, writing=True) as database:
            account = _find(database, name)
            if not account.role.covers(role := Role(role or account.role)):
                raise ValueError(
                    f"{account.name} has the role {account.role}, so a token cannot have {role}."
                )
            secret = issue(database, "token", account.name, label, role)
            token = stored_tokens(database, account.name)[-1]
            audit.record(self._site, "add token", by, token=token.id, name=account.name, role=role)
        return token, secret

    def remove_token(self, token: int, name: str | None = None, by: str | None = None) -> None:
        """With `name`, only a token of that account is found."""
        with transaction(self._file, writing=True) as database:
            if token not in [one.id for one in stored_tokens(database, name)]:
                raise NotFound(f"There is no token {token}. `retrace token list` shows them.")
            database.execute("DELETE FROM secrets WHERE id = ?", (token,))
            audit.record(self._site, "remove token", by, token=token)

    def signing_key(self) -> str:
        """The site's own key for session cookies."""
        with transaction(self._file, writing=True) as database:
            query = "INSERT INTO signing SELECT ? WHERE NOT EXISTS (SELECT 1 FROM signing)"
            database.execute(query, (secrets.token_urlsafe(),))
            return database.execute("SELECT key FROM signing").fetchone()[0]

    def _set_password(self, database: Connection, name: str, hashed: str) -> None:
        database.execute("UPDATE accounts SET password = ? WHERE name = ?", (hashed, name))
        database.execute("DELETE FROM secrets WHERE account = ?", (name,))
        audit.record(self._site, "set password", name)


def link_path(secret: str) -> str:
    """What follows the console's address in a one-time link. A fragment reaches no proxy's log."""
    return f"/#link={secret}"


def _account(name: str, role: str, created_at: float, password: str | None) -> Account:
    return Account(name, Role(role), created_at, password is not None)


def _find(database: Connection, name: str) -> Account:
    query = f"SELECT {_ACCOUNT} FROM accounts WHERE name = ?"
    if not (row := database.execute(query, (plain_name(name),)).fetchone()):
        raise NotFound(f"There is no account {name!r}. `retrace account list` shows them.")
    return _account(*row)


def _insert(database: Connection, name: str, role: Role, hashed: str | None) -> Account:
    row = checked_name(name), role, time.time(), hashed
    if not database.execute("INSERT OR IGNORE INTO accounts VALUES (?, ?, ?, ?)", row).rowcount:
        raise ValueError(f"There is an account {row[0]!r} already. Choose another name.")
    return _account(*row)


def _working_admins(database: Connection) -> list[str]:
    query = "SELECT name FROM accounts WHERE role = 'admin' AND password IS NOT NULL"
    return [name for (name,) in database.execute(query)]


def _keep_an_admin(database: Connection, leaving: str) -> None:
    if _working_admins(database) == [leaving]:
        raise ValueError(f"{leaving} is the only admin who can log in. Make another one first.")


def _link_name(database: Connection, link: str) -> str | None:
    query = f"SELECT account FROM secrets WHERE {VALID}"
    row = database.execute(query, valid("link", link)).fetchone()
    if not row or (row[0] is None and _working_admins(database)):
        raise LoginRefused(
            "This link was used or has expired. An admin, or `retrace account link`, makes another."
        )
    return row[0]
