"""How long each route of the API takes on a large site, over HTTP, to the answer's last byte."""

import base64
import re
import secrets
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import httpx2
import psutil

from deploy.measure.large_site import VISITS, make_large_site
from deploy.measure.rtsp_server import free_port
from pipeline import people
from pipeline.accounts import Accounts
from pipeline.site import Site
from pipeline.store import Stored
from pipeline.watches import Watcher, add_watch
from reid import Matcher

ROUNDS = 10
WATCHES, TRACKS_WATCHED = 20, 5000
LONG_PATH = 500  # tracks of person 1, as of someone who works on the site


class _Stopwatch:
    """A client that keeps the seconds that each kind of request took."""

    def __init__(self, client: httpx2.Client) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._client = client

    def __call__(self, request: str, case: str = "", **options: Any) -> Any:
        method, path = request.split()
        started = time.perf_counter()
        answer = self._client.request(method, f"/api/{path}", **options)
        elapsed = time.perf_counter() - started
        if answer.is_error:
            raise OSError(f"{request} failed: {answer.text}")
        name = re.sub(r"/\d+", "/N", request) + (f", {case}" if case else "")
        self.seconds[name].append(elapsed)
        is_json = answer.content and "json" in answer.headers["content-type"]
        return answer.json() if is_json else answer.content


def route_seconds(folder: Path, tracks: int, photo: bytes) -> dict[str, list[float]]:
    """Make a site in `folder`, and time every route once the server has warmed up."""
    site, password = _busy_site(folder, tracks), secrets.token_urlsafe()
    Accounts(site).add("admin", "admin", password)
    with _server(site) as url, httpx2.Client(base_url=url, trust_env=False, timeout=600) as client:
        client.headers["X-Requested-With"] = "retrace"
        ask = _Stopwatch(client)
        for number in range(ROUNDS):
            person = (tracks // VISITS) * (number + 1) // (ROUNDS + 1)
            ask("POST login", json={"name": "admin", "password": password})
            _look(ask, person)
            _search(ask, person, photo)
            _edit(ask, person)
            _administer(ask, password)
            if number == ROUNDS - 1:
                ask(f"DELETE people/{person}")
            ask("POST logout")
    return ask.seconds


@contextmanager
def _server(site: Site) -> Iterator[str]:
    """`retrace serve`, from when it has loaded what it needs and fallen idle."""
    port = free_port()
    command = [sys.executable, "-m", "deploy", "serve", f"--site={site.folder}", f"--port={port}"]
    with psutil.Popen(command) as server:
        try:
            while server.cpu_percent(1) > 2:
                pass
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _busy_site(folder: Path, tracks: int) -> Site:
    """With watches that have ranked the latest tracks, and one person who is seen very often."""
    site, first = make_large_site(folder, tracks), max(tracks - TRACKS_WATCHED, 1)
    people.label_identity(site, dict.fromkeys(range(1, min(LONG_PATH, tracks // 20) + 1), 1))
    for number in range(WATCHES):
        add_watch(site, track=first + VISITS * number)
    watcher = Watcher(Matcher.load(site.matcher_file), site.settings)
    with site.writing() as gallery, gallery.transaction():
        for start in range(first, tracks, 50):
            watcher.update(gallery, Stored([*range(start, start + 50)], []))
    return site


def _look(ask: _Stopwatch, person: int) -> None:
    for path in ("me", "cameras", "cameras/camera-01/preview", "health", "metrics", "alerts"):
        ask(f"GET {path}")
    track = VISITS * person
    ask(f"GET crops/{ask(f'GET tracks/{track}')['crops'][0]}")
    ask(f"GET tracks/{track}/picture")
    long_ago = (datetime.now() - timedelta(2)).isoformat()
    pages: dict[str, dict[str, Any]] = {
        "the newest": {},
        "a late page": {"before": track},
        "one camera, two days ago": {"camera": "camera-01", "until": long_ago},
        "none found": {"until": "2001-01-01"},
    }
    for case, query in pages.items():
        ask("GET tracks", case, params=query)
    ask("GET people")
    ask("GET people", "by name", params={"name": "ann"})
    for case, who in (("", person), (f"{LONG_PATH} tracks", 1)):
        ask(f"GET people/{who}", case)
        for format in ("csv", "html"):
            ask(f"GET people/{who}/sightings", f"{format} {case}", params={"format": format})
    ask("GET watches", f"{WATCHES} watches")
    ask("GET watches/1")
    ask("GET watches/1/picture")


def _search(ask: _Stopwatch, person: int, photo: bytes) -> None:
    track, yesterday = VISITS * person, (datetime.now() - timedelta(1)).isoformat()
    image = base64.b64encode(ask(f"GET tracks/{track}/picture")).decode()
    searches = {
        "a track": {"track": track},
        "a person": {"person": person},
        f"a person of {LONG_PATH} tracks": {"person": 1},
        "an image": {"image": image, "pick": 0},
        "filtered": {"track": track, "cameras": ["camera-01"], "since": yesterday},
        "refined, top 100": {"track": track, "confirmed": [track - 1], "rejected": [9], "top": 100},
    }
    for case, query in searches.items():
        ask("POST search", case, json=query)
    ask("POST photos", content=photo)
    ask(f"DELETE watches/{ask('POST watches', json={'person': person})['id']}")


def _edit(ask: _Stopwatch, person: int) -> None:
    track = VISITS * person
    edits = {
        f"PATCH people/{person}": {"name": "Ann"},
        f"POST people/{person}/merge": {"other": person + 1},
        f"POST people/{person}/split": {"tracks": [track]},
        "POST labels": {"a": track, "b": track + 1, "same": True},
        f"POST tracks/{track}/false-detection": None,
    }
    for request, body in edits.items():
        ask(f"POST edits/{ask(request, json=body)['edit']}/undo")
    ask("GET labelling/progress")
    ask("GET labelling/proposals")
    ask("POST labelling/answer", json={"a": track, "b": track - 1, "same": True})
    edit = ask("POST labelling/false-detection", json={"track": track + 1})["edit"]
    ask("POST labelling/undo", json={"edit": edit})
    query = {"camera": "camera-02", "before": track - 2 * VISITS, "limit": 4}
    later, *_, earlier = ask("GET tracks", "one camera", params=query)["tracks"]
    joined = ask("POST labelling/join", json={"a": earlier["id"], "b": later["id"]})["track"]
    ask("POST labelling/split", json={"track": joined["id"], "time": joined["crop_times"][1]})


def _administer(ask: _Stopwatch, password: str) -> None:
    ask("POST accounts", json={"name": "guest", "role": "viewer"})
    ask("PATCH accounts/guest", json={"role": "operator"})
    ask("POST accounts/guest/link")
    ask("DELETE accounts/guest")
    ask(f"DELETE tokens/{ask('POST tokens', json={})['id']}")
    for path in ("accounts", "tokens", "audit?limit=1000"):
        ask(f"GET {path}")
    ask("POST me/password", json={"current": password, "new": password})
