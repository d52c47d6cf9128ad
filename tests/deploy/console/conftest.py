"""Real Chromium, against a real server, on a copy of one simulated site."""

import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

import pipeline
from deploy.api import serving
from pipeline.accounts import Accounts
from pipeline.evaluation import true_people
from pipeline.simulator import simulate_site
from reid import Matcher

PATIENCE = 60_000  # milliseconds
PASSWORD = "correct horse battery"
LAPTOP = {"width": 1280, "height": 800}
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """A site that has run the plaza and the hall, with an account named after each role.

    The garden is left for tests that need tracks to arrive.
    """
    folder = tmp_path_factory.mktemp("console")
    simulated = simulate_site(folder / "footage", people=6, seconds=28)
    sources = {camera: f"{camera}={video}" for camera, video in simulated.videos.items()}
    # LOMO has no weights, so that a newly trained network moves none of these results.
    pipeline.run([sources["plaza"], sources["hall"]], folder / "site", Matcher("lomo"))
    for role in ("viewer", "operator", "admin"):
        Accounts(folder / "site").add(role, role, PASSWORD)
    return SimpleNamespace(folder=folder / "site", simulated=simulated, garden=sources["garden"])


@pytest.fixture
def site(prepared, tmp_path):
    return pipeline.Site(shutil.copytree(prepared.folder, tmp_path / "site"))


@pytest.fixture
def truth(prepared):
    """Gives a site's {track: true person}."""

    def of(site):
        cameras = {track.camera for track in site.tracks()}
        return true_people(site, {name: prepared.simulated.truth[name] for name in cameras})

    return of


@pytest.fixture
def url(site):
    with serving(site, port=0) as address:
        yield address


# Not for the session: Playwright keeps an event loop running, which other tests must not inherit.
@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """A tab. An exception, a missing file or a breach of the security policy fails the test."""
    faults = []

    def logged(message):
        refusal = "/api/" in message.location["url"] and "status of 5" not in message.text
        if message.type == "error" and not refusal:
            faults.append(message.text)

    with browser.new_context(viewport=LAPTOP, timezone_id="Asia/Kolkata") as context:
        context.set_default_timeout(PATIENCE)
        tab = context.new_page()
        tab.on("console", logged)
        tab.on("pageerror", faults.append)
        yield tab
    assert not faults


@pytest.fixture
def sign_in(url, page):
    """Opens a page of the console, and gets there through the login form, by keyboard."""

    def as_(name, path=""):
        page.goto(f"{url}/#/{path}")
        expect(page.get_by_label("Name")).to_be_focused()
        for text, key in ((name, "Tab"), (PASSWORD, "Enter")):
            page.keyboard.insert_text(text)
            page.keyboard.press(key)
        expect(page.locator(".shell h1")).to_be_focused()

    return as_
