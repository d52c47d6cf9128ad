"""What an open console costs a live run, with the real pages in Chromium.

Live cameras fix the frame rate, so the cost shows as extra CPU time in the run's processes, server
included. A run that filled two cores would lose that share of them. The browser is the operator's,
and is not counted.
"""

import secrets
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Page, Response, sync_playwright

from deploy.measure.live_run import program, running, streaming_site
from deploy.measure.rtsp_server import free_port
from pipeline.accounts import Accounts
from pipeline.health import camera_health
from pipeline.hub.monitor import WATCHED_FOR
from pipeline.site import Site
from pipeline.video import open_source
from pipeline.watches import add_watch

PAGES = ("closed", "cameras", "gallery", "watches")
WATCHES = 5
MOST_SHED = 1.0  # dropped frames and skipped detections a second
PREVIEWS_END_SECONDS = WATCHED_FOR + 1
SCREEN = {"width": 2560, "height": 1440}  # room for six previews at once


def page_costs(video: Path, cameras: int, rounds: int) -> dict[str, dict[str, float]]:
    """Each page is open for one length of the video in each round, so all see the same scenes."""
    with open_source(video) as source:
        seconds = (source.frame_count or 0) / source.fps
    port, login = free_port(), {"name": "admin", "password": secrets.token_urlsafe()}
    url, spent = f"http://127.0.0.1:{port}", {page: np.zeros(6) for page in PAGES}
    with streaming_site(video, cameras) as site:
        Accounts(site).add(role="admin", **login)
        with running(site, "--serve", "--port", str(port)) as run, sync_playwright() as playwright:
            quiet = ["--disable-gpu", "--disable-quic"]
            browser = playwright.chromium.launch(executable_path=program("chromium"), args=quiet)
            tab = browser.new_page(viewport=SCREEN)  # type: ignore[arg-type]
            tab.request.post(
                f"{url}/api/login", data=login, headers={"X-Requested-With": "retrace"}
            )
            answers: list[Response] = []
            tab.on("response", lambda answer: answers.append(answer))
            time.sleep(seconds)
            for track in site.tracks()[:WATCHES]:
                add_watch(site, track=track.id)
            for page in PAGES * rounds:
                _open(tab, "about:blank" if page == "closed" else f"{url}/#/{page}")
                before = _counters(site, run, answers)
                tab.wait_for_timeout(1000 * seconds)
                spent[page] += _counters(site, run, answers) - before
    return {page: _figures(spent[page], spent["closed"]) for page in PAGES}


def _open(tab: Page, address: str) -> None:
    """Wait too for previews to start, or for those of the last page to end."""
    tab.goto(address)
    tab.wait_for_timeout(1000 * PREVIEWS_END_SECONDS)


def _counters(site: Site, run: psutil.Popen, answers: list[Response]) -> np.ndarray:
    health = camera_health(site)
    return np.array(
        [
            time.monotonic(),
            sum(run.cpu_times()[:2]),
            sum(sum(worker.cpu_times()[:2]) for worker in run.children(recursive=True)),
            sum(camera.dropped + camera.skipped_detections for camera in health),
            sum("/api/" in answer.url for answer in answers),
            sum(answer.url.endswith("/preview") and answer.status == 200 for answer in answers),
        ]
    )


def _figures(spent: np.ndarray, closed: np.ndarray) -> dict[str, float]:
    _, hub, workers, shed, requests, previews = spent / spent[0]
    extra = hub + workers - closed[1:3].sum() / closed[0]
    if max(shed, closed[3] / closed[0]) > MOST_SHED:
        extra = np.nan  # a run that is short of CPU does less work, which hides the cost
    return {
        "requests/s": requests,
        "previews/s": previews,
        "hub and server, cores": hub,
        "workers, cores": workers,
        "work shed/s": shed,
        "% of this run": 100 * extra / (hub + workers),
        "% of two cores": 100 * extra / 2,
    }
