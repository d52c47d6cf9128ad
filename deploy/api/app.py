"""Wires the routes, the guard and the console's files into one application."""

import hashlib
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.sessions import SessionMiddleware

from deploy.api import accounts, cameras, gallery, labelling, login, people, search, watches
from deploy.api.context import ServedSite
from deploy.api.errors import HANDLED, REFUSAL_SCHEMA, refusal
from deploy.api.guard import Guard
from pipeline.site import Site, SiteBusy

CONSOLE = Path(__file__).parents[1] / "console"
ROUTES = (login, cameras, gallery, search, people, watches, labelling, accounts)


def create_app(site: str | os.PathLike[str], url: str = "http://localhost") -> FastAPI:
    """The ASGI application of a site. It answers to `url`'s host name, and to loopback's."""
    served = ServedSite(_with_gallery(Site(site)))
    app = FastAPI(
        title="Retrace",
        version=version("retrace-reid"),
        description="Each route names the least role that may use it, beside its `token` scheme.",
        docs_url=None,  # FastAPI's two pages for the schema load their scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": REFUSAL_SCHEMA},
        exception_handlers=dict.fromkeys(HANDLED, refusal),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.served = served
    for module in ROUTES:
        app.include_router(module.router, prefix="/api")
    app.get("/healthz", tags=["Cameras"])(alive)
    app.get("/", include_in_schema=False)(console)
    app.mount("/console", StaticFiles(directory=CONSOLE))
    key = served.accounts.signing_key()
    app.add_middleware(Guard, url=url)
    app.add_middleware(
        SessionMiddleware,
        secret_key=key,
        # Browsers share cookies among a host's ports, and so among the sites served there.
        session_cookie=f"retrace_{hashlib.sha256(key.encode()).hexdigest()[:8]}",
        max_age=None,
        same_site="strict",
        https_only=url.startswith("https:"),
    )
    return app


async def alive() -> dict[str, bool]:
    """Whether the server is up. It needs no login, and tells nothing else."""
    return {"ok": True}


async def console() -> FileResponse:
    return FileResponse(CONSOLE / "index.html")


def _with_gallery(site: Site) -> Site:
    """A new site gets an empty gallery, so that every page has something to read."""
    try:
        with site.reading():
            pass
    except FileNotFoundError:
        with suppress(SiteBusy), site.writing():
            pass
    return site
