"""Whose request this is, and the role that a route asks for."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request, Security
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from pipeline.accounts import Account, Role

_BEARER = HTTPBearer(scheme_name="token", description="From `retrace token add`.", auto_error=False)


def identify(request: Request) -> Account:
    """The account of the request's token, or else of its session, as it is at this moment."""
    accounts = request.app.state.served.accounts
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    request.state.by_token = scheme.lower() == "bearer"  # a proxy may have its own Basic login
    if request.state.by_token:
        account, remedy = accounts.holder("token", token), "The token is not valid. Make a new one."
    else:
        account, remedy = accounts.holder("session", session_of(request)), "Log in first."
    if account is None:
        raise HTTPException(401, remedy, {"WWW-Authenticate": "Bearer"})
    return account


def session_of(request: Request) -> str:
    return request.session.get("secret", "")


def _holder_of(role: Role) -> object:
    # The scope puts the role into the schema. `Guard` has found the account already.
    async def account(
        request: Request, _: Annotated[object, Security(_BEARER, scopes=[role.value])]
    ) -> Account:
        found = request.state.account
        if not found.role.covers(role):
            raise HTTPException(403, f"This needs the role {role}, and yours is {found.role}.")
        return found

    return Depends(account)


Viewer = Annotated[Account, _holder_of(Role.VIEWER)]
Operator = Annotated[Account, _holder_of(Role.OPERATOR)]
Admin = Annotated[Account, _holder_of(Role.ADMIN)]
