"""Logging in and out, and one's own password."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from deploy.api.access import Viewer, session_of
from deploy.api.context import Served, ServedSite
from deploy.api.guard import PHOTO_BYTES
from deploy.api.search import PHOTO_PIXELS
from deploy.api.shapes import Body, Name
from pipeline import audit
from pipeline.accounts import Account, LoginRefused, Role
from pipeline.accounts.passwords import check_password, plain_name

router = APIRouter(tags=["Login"])

Secret = Annotated[str, Field(max_length=1024, json_schema_extra={"format": "password"})]


class Credentials(Body):
    name: Name
    password: Secret


class Link(Body):
    secret: Secret


class LinkUse(Link):
    password: Secret
    name: Name | None = Field(None, description="For the first admin; `admin` if it is missing.")


class LinkHolder(BaseModel):
    name: str | None = Field(description="Null if the link makes the first admin.")


class PasswordChange(Body):
    current: Secret
    new: Secret


class Limits(BaseModel):
    upload_bytes: int = PHOTO_BYTES
    upload_pixels: int = PHOTO_PIXELS


class Me(BaseModel):
    name: str
    role: Role
    site: str
    limits: Limits = Limits()


@router.post("/login")
def log_in(credentials: Credentials, request: Request, served: Served) -> Me:
    """Start a session, kept in a cookie."""
    return _begin(_check(credentials.name, credentials.password, request, served), request, served)


@router.post("/login/link/check")
def check_link(link: Link, served: Served) -> LinkHolder:
    """Whom a one-time link is for. This does not use it up."""
    return LinkHolder(name=served.accounts.link_name(link.secret))


@router.post("/login/link")
def use_link(link: LinkUse, request: Request, served: Served) -> Me:
    """Set a password with a one-time link, and start a session."""
    session = served.accounts.use_link(link.secret, link.password, link.name or "admin")
    me = _begin(session, request, served)
    served.throttle.forgive(me.name)
    return me


@router.post("/logout", status_code=204)
def log_out(request: Request, served: Served, account: Viewer) -> None:
    """End the session, also for any copy of its cookie."""
    served.accounts.log_out(session_of(request))
    request.session.clear()


@router.get("/me")
def who_am_i(served: Served, account: Viewer) -> Me:
    return _me(account, served)


@router.post("/me/password", status_code=204)
def change_password(
    change: PasswordChange, request: Request, served: Served, account: Viewer
) -> None:
    """This ends the account's other sessions, and its tokens."""
    check_password(change.new)  # first, so that a short one does not count as a failed login
    try:
        session = _check(account.name, change.current, request, served, change.new)
    except LoginRefused:
        raise HTTPException(403, "The current password is wrong.") from None
    request.session["secret"] = session


def _check(
    name: str, password: str, request: Request, served: ServedSite, new: str | None = None
) -> str:
    with served.throttle.attempt(name, _address(request)):
        try:
            return served.accounts.log_in(name, password, new)
        except LoginRefused:
            # What names no account may be a password in the wrong field.
            known = plain_name(name) in {account.name for account in served.accounts.all()}
            who = plain_name(name) if known else "(unknown)"
            audit.record(served.site, "failed login", who, address=_address(request))
            raise


def _begin(session: str, request: Request, served: ServedSite) -> Me:
    if not (account := served.accounts.holder("session", session)):
        raise LoginRefused("The account has just been changed. Log in again.")
    served.accounts.log_out(session_of(request))
    request.session["secret"] = session
    audit.record(served.site, "login", account.name, address=_address(request))
    return _me(account, served)


def _me(account: Account, served: ServedSite) -> Me:
    return Me(name=account.name, role=account.role, site=served.site.folder.resolve().name)


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
