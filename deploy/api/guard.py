"""The checks that every request passes before its body is read, whatever its route."""

from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deploy.api.access import identify
from deploy.api.errors import refusal

LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
LOGIN_PATHS = {"/api/login", "/api/login/link", "/api/login/link/check"}
PHOTO_BYTES, JSON_BYTES, STRANGER_BYTES = 20_000_000, 2_000_000, 10_000

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
        "connect-src 'self'; font-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """All of /api/ but the login needs an account here, so no route can forget to ask."""

    def __init__(self, app: ASGIApp, url: str) -> None:
        self._app, public = app, urlsplit(url)
        self._hosts = LOOPBACK_NAMES | {public.hostname}
        self._origin = f"{public.scheme}://{public.netloc}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, is_api = Request(scope), scope["path"].startswith("/api/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS | {"Cache-Control": "no-store" if is_api else "no-cache"})
            await send(message)

        try:
            self._check_host(request)
            limit = await self._admit(request) if is_api else STRANGER_BYTES
            _check_size(int(request.headers.get("content-length", 0)), limit)
        except (HTTPException, ValueError, OSError) as error:
            response: JSONResponse = await refusal(request, error)
            return await response(scope, receive, send_with_headers)
        return await self._app(scope, _limited(receive, limit), send_with_headers)

    def _check_host(self, request: Request) -> None:
        """A page elsewhere can point its own name at this address, but cannot change the header."""
        host = request.headers.get("host", "")
        if "@" in host or urlsplit(f"//{host}").hostname not in self._hosts:
            raise HTTPException(
                400, f"This server is not {host[:80]!r}. To use that name, set `url` in [server]."
            )

    async def _admit(self, request: Request) -> int:
        """Find the request's account; return the most bytes that its body may have."""
        headers = request.headers
        own = {self._origin, f"{request.scope['scheme']}://{headers['host']}"}
        # Another port of this host counts as the same site, and is sent the cookie.
        fetched_from = headers.get("sec-fetch-site", "none")
        if headers.get("origin", self._origin) not in own or fetched_from.endswith("-site"):
            raise HTTPException(403, "Requests from other web pages are refused.")
        needs_header = request.method not in ("GET", "HEAD")
        if is_private := request.scope["path"] not in LOGIN_PATHS:
            request.state.account = await run_in_threadpool(identify, request)
            needs_header &= not request.state.by_token
        if needs_header and headers.get("x-requested-with") != "retrace":
            raise HTTPException(403, "Send the header `X-Requested-With: retrace`, or use a token.")
        if not is_private:
            return STRANGER_BYTES
        return PHOTO_BYTES if request.scope["path"] == "/api/photos" else JSON_BYTES


def _limited(receive: Receive, limit: int) -> Receive:
    """For bodies that come in chunks, with no stated length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size, limit)
        return message

    return counted


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"The upload is over the limit of {limit / 1e6:g} MB. Send less.")
