"""Labelling a simulated site in the browser, with the keyboard alone."""

import csv
from collections import defaultdict

from playwright.sync_api import expect

from pipeline.datasets import export_airport
from pipeline.people import label_pair
from pipeline.store.footage import crop_places


def groups(person_of_track):
    members = defaultdict(set)
    for track, person in person_of_track.items():
        members[person].add(track)
    return {frozenset(tracks) for tracks in members.values()}


def pair_shown(page):
    return page.locator(".pair > section").evaluate_all(
        "sides => sides.map((side) => Number(side.dataset.track))"
    )


def answer(page, key):
    """Presses a key, and waits for the next pair."""
    with page.expect_response("**/labelling/proposals*"):
        page.keyboard.press(key)
    expect(page.locator(".desk")).to_have_attribute("aria-busy", "false")


def test_labelling_a_site_gives_the_simulators_truth(page, sign_in, site, truth, tmp_path):
    true = truth(site)
    sign_in("operator", "labelling")
    for mistake in ("n", "1", "s"):
        first = pair_shown(page)
        answer(page, mistake)
        assert pair_shown(page) != first
        answer(page, "u")
        assert pair_shown(page) == first

    while pair := pair_shown(page):
        a, b = map(true.get, pair)
        answer(page, "1" if a is None else "2" if b is None else "y" if a == b else "n")
    expect(page.get_by_text("No pairs are left")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_js_property("position", 1)

    export_airport(site, tmp_path / "dataset")
    with (tmp_path / "dataset" / "manifest.csv").open(newline="") as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["kind"] != "false"]
    assert groups({int(row["track"]): row["person"] for row in rows}) == groups(true)
    assert {row["label_source"] for row in rows if row["kind"] == "paired"} == {"user"}
    assert len(set(true.values())) == 6


def test_a_broken_track_is_joined_and_a_whole_one_split(page, sign_in, site, truth):
    def spans():
        return {(track.camera, track.start, track.end): track.id for track in site.tracks()}

    whole, true, broken = spans(), truth(site), site.tracks()[0].id
    with site.writing() as gallery:
        times = [crop.time for crop in crop_places(gallery, broken)]
        halves = {broken, gallery.split_track(broken, times[len(times) // 2])}
    # Pairs within one camera come up sooner once one of the two is matched.
    label_pair(site, broken, max(one for one in true if true[one] == true[broken]), same=True)
    pieces = spans()
    sign_in("operator", "labelling")
    while set(pair := pair_shown(page)) != halves:
        assert pair, "The two halves were never proposed"
        answer(page, "s")
    answer(page, "j")
    assert spans() == whole
    answer(page, "Control+z")
    assert spans() == pieces

    chosen = pair_shown(page)[0]
    with site.reading() as gallery:
        crops = gallery.crop_ids(chosen)
    page.keyboard.press("3")
    expect(page.get_by_role("radio").nth(1)).to_be_focused()
    page.keyboard.press("ArrowRight")
    answer(page, "Enter")
    assert len(spans()) == len(pieces) + 1
    with site.reading() as gallery:
        assert list(map(gallery.crop_ids, [chosen, max(spans().values())])) == [
            crops[:2],
            crops[2:],
        ]
