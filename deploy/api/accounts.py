"""Accounts, tokens and the audit log."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from deploy.api.access import Admin, Viewer
from deploy.api.context import Served
from deploy.api.login import Secret
from deploy.api.shapes import Body, Id, Name
from pipeline import audit
from pipeline.accounts import Account, Role, Token, link_path

router = APIRouter(tags=["Accounts"])


class NewRole(Body):
    role: Role


class NewAccount(NewRole):
    name: Name
    password: Secret | None = Field(None, description="Without one, the answer has a link.")


class AddedAccount(BaseModel):
    account: Account
    link: str | None


class OneTimeLink(BaseModel):
    link: str = Field(description="To follow the console's address. It works once, within a day.")


class NewToken(Body):
    label: Name = ""
    role: Role | None = Field(None, description="At most your own, which is the default.")


@dataclass(frozen=True)
class AddedToken(Token):
    secret: str


@router.get("/accounts")
def list_accounts(served: Served, admin: Admin) -> list[Account]:
    return served.accounts.all()


@router.post("/accounts", status_code=201)
def add_account(new: NewAccount, served: Served, admin: Admin) -> AddedAccount:
    account = served.accounts.add(new.name, new.role, new.password, by=admin.name)
    link = None if account.has_password else make_link(account.name, served, admin).link
    return AddedAccount(account=account, link=link)


@router.patch("/accounts/{name}")
def set_role(name: str, new: NewRole, served: Served, admin: Admin) -> Account:
    return served.accounts.set_role(name, new.role, by=admin.name)


@router.delete("/accounts/{name}", status_code=204)
def remove_account(name: str, served: Served, admin: Admin) -> None:
    served.accounts.remove(name, by=admin.name)


@router.post("/accounts/{name}/link")
def make_link(name: str, served: Served, admin: Admin) -> OneTimeLink:
    """A one-time link with which that account's user sets a new password."""
    return OneTimeLink(link=link_path(served.accounts.login_link(name, by=admin.name)))


@router.get("/tokens")
def list_tokens(served: Served, account: Viewer) -> list[Token]:
    """Your own; an admin sees everyone's."""
    return served.accounts.tokens(_whose(account))


@router.post("/tokens", status_code=201)
def add_token(new: NewToken, request: Request, served: Served, account: Viewer) -> AddedToken:
    """Its secret is shown only now."""
    _refuse_tokens(request)
    token, secret = served.accounts.add_token(account.name, new.label, new.role, by=account.name)
    return AddedToken(**vars(token), secret=secret)


@router.delete("/tokens/{token}", status_code=204)
def remove_token(token: Id, request: Request, served: Served, account: Viewer) -> None:
    _refuse_tokens(request)
    served.accounts.remove_token(token, _whose(account), by=account.name)


@router.get("/audit")
def read_audit_log(
    served: Served, admin: Admin, limit: Annotated[int, Query(ge=1, le=10_000)] = 100
) -> list[dict[str, Any]]:
    """The latest entries, newest first."""
    return audit.entries(served.site, last=limit)[::-1]


def _whose(account: Account) -> str | None:
    return None if account.role == Role.ADMIN else account.name


def _refuse_tokens(request: Request) -> None:
    """Else a leaked token could outlive its removal, or rise to its account's role."""
    if request.state.by_token:
        raise HTTPException(403, "A token cannot add or remove tokens. Log in to the console.")
