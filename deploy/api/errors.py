"""Every refusal is a status and `{"detail": "one sentence"}`."""

import logging

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from pipeline.accounts import LoginRefused
from pipeline.store import NotFound

log = logging.getLogger(__name__)

STATUSES = {LoginRefused: 401, NotFound: 404, ValueError: 400, OSError: 503}
HANDLED = (HTTPException, RequestValidationError, *STATUSES)


class Refusal(BaseModel):
    detail: str


# Spelled out, since a `model` would be listed as image/jpeg on the routes that give pictures.
REFUSAL_SCHEMA = {
    "description": "Refused",
    "content": {"application/json": {"schema": Refusal.model_json_schema()}},
}


async def refusal(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        # Without the values, which may be passwords or megabytes.
        status, detail = 400, "Correct the request: " + "; ".join(map(_fault, error.errors()[:3]))
    else:
        status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
        detail = str(error)
    if status == 503:
        log.warning("A request to the API failed: %s", error)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


def _fault(error: dict) -> str:
    if error["loc"] == ("body",):
        return "send a JSON object, with `Content-Type: application/json`"
    where = ".".join(map(str, error["loc"][1:]))[:80] if error["type"] != "json_invalid" else ""
    return f"{where or 'body'}: {error['msg'].removeprefix('Value error, ')}"
