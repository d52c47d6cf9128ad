"""The console, as its users meet it. What it claims to have done is checked in the site itself."""

import csv
import io
import re
from base64 import b64encode
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import pipeline
from deploy.api import serving
from deploy.measure.large_site import make_large_site
from pipeline import audit, people
from pipeline.video import open_source

HOSTILE = """<img src=x onerror="alert(1)"><b>&amp;'"""
FILES = """(base64) => {
  const dragged = new DataTransfer();
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt());
  dragged.items.add(new File([bytes], "photo.png"));
  return dragged;
}"""


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def choose_password(page):
    for label in ("New password", "Repeat it"):
        page.get_by_label(label).fill("a long enough one")
    page.keyboard.press("Enter")


def set_up(page, link):
    page.goto(link)
    page.get_by_label("Name").fill("Ada")
    choose_password(page)


def tab_to(page, target):
    """Presses Tab until `target` has the focus, which must show at every stop."""
    expect(target).to_be_visible()
    for _ in range(80):
        page.keyboard.press("Tab")
        assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}")


def candidates(page):
    return page.get_by_role("list", name="Candidates").get_by_role("listitem")


def tracks_in(rows):
    expect(rows.first).to_be_visible()
    return rows.evaluate_all("rows => rows.map((row) => Number(row.dataset.track))")


def labels_of(site):
    with site.reading() as gallery:
        return people.read_labels(gallery, ["user"])


def grouping(site):
    return {track.id: track.person for track in site.tracks()}


@pytest.fixture
def probe(site):
    """The longest track of the plaza."""
    tracks = [track for track in site.tracks() if track.camera == "plaza"]
    return max(tracks, key=lambda track: track.end - track.start)


def test_the_first_start_makes_an_admin_who_can_sign_in_again(page, tmp_path):
    links = []
    with serving(pipeline.Site.create(tmp_path / "new"), port=0, on_link=links.append):
        set_up(page, links[0])
        expect(page.get_by_text("No tracks yet")).to_be_visible()
        assert "link" not in page.url
        for name in ("Cameras", "Search", "People", "Watches", "Labelling"):
            page.get_by_role("link", name=name, exact=True).click()
            expect(page.get_by_role("heading", level=1)).to_have_text(name)
            expect(page.locator(".empty")).to_be_visible()
            expect(page.get_by_role("alert")).to_have_count(0)

        press(page, "Sign out")
        expect(page.get_by_label("Password")).to_be_visible()
        page.goto(links[0])
        expect(page.locator(".banner")).to_contain_text("link")
        page.get_by_label("Name").fill("Ada")
        page.get_by_label("Password").fill("not the right one")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("password")
        page.get_by_label("Password").fill("a long enough one")
        press(page, "Sign in")
        expect(page.get_by_role("link", name="Accounts")).to_be_visible()

        page.context.clear_cookies()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_gallery_filters_and_a_click_searches(page, sign_in, site, truth, probe):
    sign_in("viewer")
    cards = page.locator(".track-card")
    assert tracks_in(cards) == sorted((track.id for track in site.tracks()), reverse=True)
    page.get_by_label("Camera").select_option("plaza")
    page.get_by_label("Until").fill("0:10")
    page.keyboard.press("Enter")
    early = {track.id for track in site.tracks() if track.camera == "plaza" and track.start <= 10}
    expect(cards).to_have_count(len(early))
    page.reload()
    assert set(tracks_in(cards)) == early
    page.get_by_label("From").fill("teatime")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("teatime")
    press(page, "Clear")

    page.get_by_role("link", name=f"Search with track {probe.id}:").click()
    true = truth(site)
    assert true[tracks_in(candidates(page))[0]] == true[probe.id]
    expect(candidates(page).first).to_contain_text(re.compile(r"hall · 0:\d\d.*\d+% confidence"))
    expect(candidates(page).first.locator("img").first).not_to_have_js_property("naturalWidth", 0)
    assert ("search", "viewer") in {(one["action"], one["account"]) for one in audit.entries(site)}

    page.get_by_label("Camera").select_option("plaza")
    expect(page.get_by_text("No confident match.")).to_be_visible()


def test_a_large_gallery_is_paged_and_filtered_in_the_browsers_zone(page, tmp_path):
    site, links = make_large_site(tmp_path / "large", 120, cameras=3), []
    with serving(site, port=0, on_link=links.append):
        set_up(page, links[0])
        cards = page.locator(".track-card")
        for link, number, newest in ("Older", 2, 72), ("Older", 3, 24), ("Newer", 2, 72):
            page.get_by_role("link", name=link).click()
            expect(page.get_by_text(f"Page {number}")).to_be_visible()
            assert tracks_in(cards) == list(range(newest, 0, -1))[:48]

        minute = site.tracks()[40].started_at // 60 * 60
        local = datetime.fromtimestamp(minute, timezone(timedelta(hours=5.5)))
        page.get_by_label("Until").fill(f"{local:%Y-%m-%dT%H:%M}")
        expect(cards).to_have_count(sum(track.started_at <= minute for track in site.tracks()))

        page.context.set_offline(True)
        expect(page.get_by_role("alert")).to_contain_text("No connection")
        page.context.set_offline(False)
        expect(page.get_by_role("alert")).to_have_count(0)


def test_a_photo_finds_the_person_picked_in_it(page, sign_in, site, truth, prepared, tmp_path):
    rows = prepared.simulated.truth["plaza"]
    central = rows[abs(rows[:, 2] - 300) < 10]
    number, person, *box = central[central[:, 5].argmax(), :6]
    with open_source(prepared.simulated.videos["plaza"]) as video:
        frame = next(frame for frame in video if frame.number == number)
        Image.fromarray(frame.rgb()).save(tmp_path / "photo.png")

    sign_in("viewer", "search")
    notes = {"name": "notes.png", "mimeType": "image/png", "buffer": b"not a picture"}
    page.locator("input[type=file]").set_input_files(notes)
    expect(page.locator(".notice.bad")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a photo")
    chooser.value.set_files(tmp_path / "photo.png")
    photo = page.get_by_alt_text("Your photo", exact=True)
    expect(photo).to_have_js_property("naturalWidth", 640)
    shown = photo.bounding_box()
    corner, size = np.reshape(box, (2, 2)) * shown["width"] / 640
    corner += shown["x"], shown["y"]
    page.mouse.click(*(corner + size / 2))
    assert truth(site)[tracks_in(candidates(page))[0]] == person

    # Dropped this time, with a box of the user's own.
    files = page.evaluate_handle(FILES, b64encode((tmp_path / "photo.png").read_bytes()).decode())
    page.get_by_role("main").dispatch_event("drop", {"dataTransfer": files})
    expect(photo).to_have_js_property("naturalWidth", 640)
    page.mouse.move(*corner)
    page.mouse.down()
    page.mouse.move(*(corner + size))
    page.mouse.up()
    expect(page).to_have_url(re.compile("photo=2"))
    expect(page.get_by_role("main")).to_have_attribute("aria-busy", "false")
    assert truth(site)[tracks_in(candidates(page))[0]] == person


def test_verdicts_refine_the_search_and_are_kept(page, sign_in, site, probe):
    sign_in("operator", f"search?track={probe.id}")
    right, wrong, *_ = tracks_in(candidates(page))
    press(page, f"Confirm track {right}")
    expect(page.locator(f"[data-track='{right}']")).to_have_count(0)
    press(page, f"Reject track {wrong}")
    expect(page.locator(f"[data-track='{wrong}']")).to_have_count(0)
    refined = pipeline.Searcher(site).search(track=probe.id, confirmed=[right], rejected=[wrong])
    expected = [match.track.id for match in refined if match.track.id != right]
    assert tracks_in(candidates(page))[:5] == expected[:5]
    assert labels_of(site).same(probe.id, right) is True
    assert labels_of(site).same(probe.id, wrong) is False

    press(page, f"Undo for track {wrong}")
    expect(page.get_by_role("region", name="Rejected")).to_have_count(0)
    assert labels_of(site).same(probe.id, wrong) is None


def test_verdicts_on_a_photo_refer_to_the_first_confirmed_track(page, sign_in, site, probe):
    with site.reading() as gallery:
        jpeg = gallery.jpeg(gallery.best_crop(probe.id))
    sign_in("operator", "search")
    crop = {"name": "crop.jpg", "mimeType": "image/jpeg", "buffer": jpeg}
    page.locator("input[type=file]").set_input_files(crop)
    press(page, "Use the whole photo")
    right, _, wrong, *_ = tracks_in(candidates(page))
    for verdict, track in ("Reject", wrong), ("Confirm", right):
        assert not labels_of(site).pairs
        press(page, f"{verdict} track {track}")
        expect(page.locator(f"[data-track='{track}']")).to_have_count(0)
    assert labels_of(site).same(right, wrong) is False
    press(page, f"Undo for track {right}")
    expect(page.get_by_role("region", name="Confirmed")).to_have_count(0)
    assert not labels_of(site).pairs


def test_merge_and_split_are_undone(page, sign_in, site, probe):
    before = grouping(site)
    other = next(person for person in before.values() if person != probe.person)
    own, theirs = (
        {track for track in before if before[track] == one} for one in (probe.person, other)
    )
    sign_in("operator", f"people/{probe.person}")
    sightings = page.get_by_role("region", name="Sightings").get_by_role("listitem")
    assert set(tracks_in(sightings)) == own

    press(page, "Merge")
    page.get_by_role("searchbox").fill(str(other))
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_count(1)
    press(page, f"Merge with Person {other}")
    expect(sightings).to_have_count(len(own | theirs))
    expect(page.locator(".visit")).to_have_count(len(own | theirs))
    merged = grouping(site)
    assert len({merged[track] for track in own | theirs}) == 1

    page.get_by_label(f"Someone else: track {probe.id}", exact=True).check()
    press(page, "Split off")
    expect(sightings).to_have_count(len(own | theirs) - 1)
    assert grouping(site)[probe.id] not in merged.values()

    for state, tracks in ((merged, own | theirs), (before, own)):
        press(page, "Undo")
        expect(sightings).to_have_count(len(tracks))
        assert grouping(site) == state


def test_a_watch_fires_and_tracks_arrive_without_a_reload(
    page, sign_in, site, truth, probe, prepared
):
    sign_in("operator", f"search?track={probe.id}")
    press(page, "Watch for this person")
    page.get_by_role("dialog").get_by_label("Name").fill(HOSTILE)
    press(page, "Add watch")
    expect(page.get_by_text(f"Watching for {HOSTILE}")).to_be_visible()
    page.get_by_role("link", name="Gallery").click()
    expect(page.locator(".track-card").first).to_be_visible()

    # Six people are too few to be as sure as the default asks.
    site.settings_file.write_text("[watches]\nfalse_alarm_rate = 0.1\n")
    events = []
    pipeline.run([prepared.garden], site.folder, on_event=events.append)
    expect(page.get_by_text(f"Possible match: {HOSTILE}").first).to_be_visible()
    expect(page.locator(".track-card")).to_have_count(len(site.tracks()))
    page.get_by_role("link", name="new alert").click()
    alerted = tracks_in(page.get_by_role("region", name="Alerts").get_by_role("listitem"))
    true = truth(site)
    assert alerted == [event.track.id for event in reversed(events)]
    assert true[probe.id] in map(true.get, alerted)
    expect(page.get_by_role("link", name="new alert")).to_have_count(0)

    press(page, f"Remove the watch {HOSTILE}")
    press(page, "Remove watch")
    expect(page.get_by_text("No watches")).to_be_visible()


@pytest.mark.parametrize("role", ["viewer", "operator", "admin"])
def test_a_role_is_offered_what_it_may_do_and_refused_the_rest(page, sign_in, url, probe, role):
    operates, administers = role != "viewer", role == "admin"
    sign_in(role)
    offers = {
        f"search?track={probe.id}": ("Search", "Watch for this person", "Confirm", "Reject"),
        "watches": ("Watches", "Watch from a photo"),
        f"people/{probe.person}": (f"Person {probe.person}", "Merge", "Name and note", "Export"),
    }
    for path, (title, *controls) in offers.items():
        page.goto(f"{url}/#/{path}")
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        for control in controls:
            assert bool(page.locator(".button", has_text=control).count()) == operates
    assert page.get_by_role("button", name="Erase").count() == administers

    pages = [
        ("Labelling", "labelling", "labelling/progress", operates),
        ("Accounts", "accounts", "accounts", administers),
        ("Audit log", "audit", "audit", administers),
    ]
    for title, path, route, allowed in pages:
        assert page.get_by_role("link", name=title).count() == allowed
        page.goto(f"{url}/#/{path}")
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        assert page.get_by_text("not open to you").count() != allowed
        status = page.evaluate("async (route) => (await fetch(route)).status", f"api/{route}")
        assert status == (200 if allowed else 403)


def test_names_and_notes_stay_text(page, sign_in, url, probe):
    sign_in("admin", f"people/{probe.person}")
    press(page, "Name and note")
    page.get_by_role("textbox", name="Name").fill(HOSTILE)
    page.get_by_role("textbox", name="Note").fill(f"=1+1 {HOSTILE}")
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    text = Path(download.value.path()).read_text("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert HOSTILE in cells
    assert not any(cell.startswith("=") for cell in cells)

    for path in ("gallery", "people?name=ONERROR", f"search?person={probe.person}"):
        page.goto(f"{url}/#/{path}")
        expect(page).to_have_title(re.compile(f"^{path[:6].title()}"))
        expect(page.get_by_role("main")).to_contain_text(HOSTILE)
        expect(page.locator("b, img[src=x]")).to_have_count(0)
    page.goto(f"{url}/#/audit")
    expect(page.get_by_role("row").filter(has_text="export")).to_contain_text("admin")


def test_an_admin_invites_makes_a_token_and_erases(page, sign_in, url, site, probe):
    sign_in("admin", f"people/{probe.person}")
    press(page, "Erase this person")
    press(page, "Erase for good")
    expect(page.get_by_role("heading", level=1)).to_have_text("People")
    assert probe.person not in grouping(site).values()

    page.get_by_role("link", name="Accounts").click()
    press(page, "New token")
    page.get_by_label("Label").fill(HOSTILE)
    press(page, "Create token")
    bearer = {"Authorization": f"Bearer {page.get_by_label('Copy it now').input_value()}"}
    press(page, "Done")
    assert page.request.get(f"{url}/api/me", headers=bearer).json()["role"] == "viewer"
    press(page, f"Revoke {HOSTILE}")
    press(page, "Revoke")
    expect(page.get_by_text(HOSTILE)).to_have_count(0)
    assert page.request.get(f"{url}/api/me", headers=bearer).status == 401

    press(page, "Add an account")
    page.get_by_label("Name").fill("grace")
    page.get_by_role("radio", name="operator").check()
    press(page, "Add account")
    page.goto(page.get_by_label("Give them this link").input_value())
    choose_password(page)
    expect(page.locator(".signed-in a")).to_have_text("graceoperator")


def test_the_keyboard_alone_searches_confirms_and_names(page, sign_in, site, probe):
    sign_in("operator")
    tab_to(page, page.get_by_role("link", name=f"Search with track {probe.id}:"))
    page.keyboard.press("Enter")
    first = tracks_in(candidates(page))[0]
    tab_to(page, page.get_by_role("button", name=f"Confirm track {first}", exact=True))
    page.keyboard.press("Space")
    expect(page.locator(f"[data-track='{first}']")).to_have_count(0)
    expect(candidates(page).first.get_by_role("button", name="Confirm")).to_be_focused()

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    rename = page.get_by_role("button", name="Name and note")
    tab_to(page, rename)
    page.keyboard.press("Enter")
    page.keyboard.type("Red coat\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("Red coat")
    expect(rename).to_be_focused()
    assert "Red coat" in {person.name for person in people.list_people(site)}


def test_only_cameras_on_the_screen_are_asked_for_pictures(page, sign_in):
    picture, asked = io.BytesIO(), []
    Image.new("RGB", (64, 36)).save(picture, "JPEG")

    def twenty_live(route):
        health = route.fetch().json()[0] | {"live": True, "state": "running"}
        route.fulfill(json=[health | {"camera": f"door{number}"} for number in range(20)])

    def preview(route):
        asked.append(route.request.url.split("/")[-2])
        route.fulfill(body=picture.getvalue(), content_type="image/jpeg")

    page.route("**/api/cameras", twenty_live)
    page.route("**/preview", preview)
    sign_in("viewer", "cameras")
    expect(page.get_by_alt_text("Live view of door0")).to_have_js_property("naturalWidth", 64)
    assert "door19" not in asked
    page.get_by_role("heading", name="door19").scroll_into_view_if_needed()
    expect(page.get_by_alt_text("Live view of door19")).to_be_visible()
    asked.clear()
    while asked.count("door19") < 3:
        page.wait_for_event("requestfinished")
    assert asked.count("door0") <= 1
    page.unroute_all(behavior="ignoreErrors")


def test_no_page_is_wider_than_a_phone(page, sign_in, url, site, probe):
    people.rename_person(site, probe.person, "W" * 60)
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in("admin")
    paths = ["cameras", "gallery", f"search?track={probe.id}", f"people/{probe.person}"]
    for path in [*paths, "watches", "people", "labelling", "accounts", "audit", "profile"]:
        page.goto(f"{url}/#/{path}")
        expect(
            page.locator(f".sidebar [aria-current][href$='{re.split('[/?]', path)[0]}']")
        ).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
