"""`retrace account` and `retrace token`. They work while the server runs, and hold at once."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, notify, print_json, print_table, say
from pipeline.clock_time import format_moment

if TYPE_CHECKING:
    from pipeline.accounts import Accounts

accounts = typer.Typer(help="Say who may use the console and the API.", no_args_is_help=True)
tokens = typer.Typer(help="Let programs use the API.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account.")]


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"


@accounts.command("add")
def add_account(
    name: Name,
    site: SiteOption,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.VIEWER,
    as_json: JsonFlag = False,
) -> None:
    """Add an account, and print the link with which its user sets a password."""
    _open(site).add(name, role)
    make_link(name, site, as_json)


@accounts.command("list")
def list_accounts(site: SiteOption, as_json: JsonFlag = False) -> None:
    """List the accounts."""
    found = _open(site).all()
    if as_json:
        print_json([asdict(account) for account in found])
        return
    rows = [
        (one.name, one.role, "set" if one.has_password else "none", format_moment(one.created_at))
        for one in found
    ]
    print_table(["Name", "Role", "Password", "Added"], rows)


@accounts.command("link")
def make_link(name: Name, site: SiteOption, as_json: JsonFlag = False) -> None:
    """Print a one-time link that sets a new password: the way back in after a lockout."""
    from pipeline import Site
    from pipeline.accounts import link_path

    link = Site(site).settings.server.address + link_path(_open(site).login_link(name))
    if as_json:
        print_json({"name": name, "link": link})
    else:
        notify("This link works once, within a day. Correct its port if the console has another.")
        say(link)


@accounts.command("role")
def set_role(
    name: Name, role: Annotated[Role, typer.Argument(case_sensitive=False)], site: SiteOption
) -> None:
    """Give an account another role."""
    account = _open(site).set_role(name, role)
    notify(f"{account.name} now has the role {account.role}.")


@accounts.command("remove")
def remove_account(name: Name, site: SiteOption) -> None:
    """Remove an account, with its sessions and tokens."""
    _open(site).remove(name)
    notify(f"Removed {name}.")


@tokens.command("add")
def add_token(
    name: Name,
    site: SiteOption,
    label: Annotated[str, typer.Option(metavar="TEXT", help="What it is for.")] = "",
    role: Annotated[
        Role | None, typer.Option(case_sensitive=False, help="Default: the account's.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a new token of an account. It cannot be shown again."""
    token, secret = _open(site).add_token(name, label, role)
    if as_json:
        print_json(asdict(token) | {"secret": secret})
    else:
        say(secret)


@tokens.command("list")
def list_tokens(site: SiteOption, as_json: JsonFlag = False) -> None:
    """List the tokens, without their secrets."""
    found = _open(site).tokens()
    if as_json:
        print_json([asdict(token) for token in found])
        return
    rows = [(t.id, t.account, t.role, t.label, format_moment(t.created_at)) for t in found]
    print_table(["Token", "Account", "Role", "Label", "Added"], rows)


@tokens.command("remove")
def remove_token(token: Annotated[int, typer.Argument(metavar="ID")], site: SiteOption) -> None:
    """End a token."""
    _open(site).remove_token(token)
    notify(f"Removed token {token}.")


def _open(site: Path) -> Accounts:
    from pipeline.accounts import Accounts

    return Accounts(site)
