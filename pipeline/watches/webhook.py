"""Posting events to a web address. Its path and token are secrets, and stay out of messages."""

import os
import time
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from pipeline.watches.events import Event

TOKEN_VARIABLE = "RETRACE_WEBHOOK_TOKEN"
TIMEOUT = 5.0
PAUSES = (1.0, 4.0, 15.0)  # seconds before each further attempt


class _NoRedirects(HTTPRedirectHandler):
    """Following one would lose the body, and hand the token to another host."""

    def redirect_request(self, *arguments: object) -> None:
        return None


class Webhook:
    def __init__(self, url: str) -> None:
        self._url, self._opener = url, build_opener(_NoRedirects)
        self._headers = {"Content-Type": "application/json", "User-Agent": "Retrace"}
        if token := os.environ.get(TOKEN_VARIABLE, "").strip():
            if not (token.isascii() and token.isprintable()):
                raise ValueError(f"{TOKEN_VARIABLE} must be one line of ASCII. Copy it again.")
            self._headers["Authorization"] = f"Bearer {token}"

    def post(self, event: Event) -> None:
        """Raises OSError once it gives up. The receiver may get an event twice, with one id."""
        request = Request(self._url, event.to_json().encode(), self._headers)
        for pause in (0, *PAUSES):
            time.sleep(pause)
            try:
                with self._opener.open(request, timeout=TIMEOUT):
                    return
            except HTTPError as error:
                error.close()
                failure = f"it answered with status {error.code}"
                if error.code < 500 and error.code not in (408, 429):
                    break
            except (OSError, HTTPException) as error:
                cause = error.reason if isinstance(error, URLError) else error
                failure = getattr(cause, "strerror", None) or type(cause).__name__
        raise OSError(f"{failure}. Check `webhook` in site.toml.")
