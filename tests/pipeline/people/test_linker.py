import numpy as np
import pytest

from pipeline import export_mot, read_mot, search
from pipeline.people import Linker, link_people, linker, merge_people, person
from pipeline.settings import read_settings


def test_people_are_linked_across_cameras_and_returns(building):
    site = building()
    site.store(site.crowd(25))
    assert site.groups() == site.true_groups()


def test_live_tracks_have_the_right_person_without_waiting_for_the_end(building):
    site = building()
    site.store(site.crowd(25), live=True, settle=False)
    assert site.groups() == site.true_groups()


def test_someone_who_returns_after_five_minutes_is_found_under_the_same_person(building):
    site = building().see(
        (1, "gate", 0, 5), (2, "gate", 20, 25), (3, "gate", 60, 64), (1, "gate", 305, 311)
    )
    best, *others = search(site.site, track=1)
    assert best.track.id == 4
    assert [track.id for track in person(site.site, best.track.person).tracks] == [1, 4]
    assert best.confident
    assert not any(match.confident for match in others)


@pytest.mark.parametrize("people", [1, 2, 3, 5, 80])
def test_strangers_who_never_return_stay_apart(building, people):
    site = building()
    site.store(site.crowd(people, visits=1, apart=30))
    assert len(site.people()) == people


@pytest.mark.parametrize("people", [2, 3])
def test_a_site_with_very_few_people_tells_them_apart(building, people):
    site = building()
    site.store(site.crowd(people, visits=4))
    assert site.groups() == site.true_groups()


@pytest.mark.parametrize(
    ("settings", "second", "linked"),
    [
        ("", ("hall", 12, 20), True),
        ("", ("hall", 4, 20), False),
        ("", ("gate", 4, 20), False),
        ("overlapping = ['Hall', 'yard', 'gate']", ("hall", 4, 20), True),
        ("overlapping = [['hall', 'gate']]", ("gate", 4, 20), False),
        ("overlapping = [['hall', 'yard']]", ("hall", 4, 20), False),
        ("transits = [['hall', 'gate', 30, 60]]", ("hall", 20, 25), False),
        ("transits = [['hall', 'gate', 30, 60]]", ("hall", 45, 50), True),
        ("transits = [['hall', 'gate', 30, 60]]", ("hall", 400, 405), True),
    ],
)
def test_nobody_is_in_two_places_or_travels_too_fast(building, settings, second, linked):
    site = building(settings)
    site.store(site.crowd(8)).see((1, "gate", 0, 10), (1, *second))
    assert (site.person_of(25) == site.person_of(26)) == linked


def test_changed_settings_apply_on_linking_again(building):
    site = building()
    site.store(site.crowd(8)).see((1, "gate", 0, 10), (1, "hall", 4, 20))
    before = site.people()
    assert link_people(site.site) == (26, 10)
    assert site.people() == before
    site.site.settings_file.write_text("[people]\noverlapping = [['gate', 'hall']]")
    assert link_people(site.site) == (26, 9)


def test_a_misspelt_camera_is_pointed_out(building, caplog):
    building("overlapping = [['gate', 'hal']]").see((1, "gate", 0, 5), (2, "hall", 0, 5))
    assert caplog.messages == ["[people] names the camera 'hal', which the site does not have."]


def test_transit_times_in_the_wrong_order_are_refused(tmp_path):
    (file := tmp_path / "site.toml").write_text("[people]\ntransits = [['a', 'b', 60, 30]]")
    with pytest.raises(ValueError, match="a to b takes from 60 to 30 s; swap"):
        read_settings(file)


@pytest.fixture
def small_windows(monkeypatch):
    for name, tracks in {"CONTEXT": 48, "REVISED": 24, "SETTLED_AT_ONCE": 48}.items():
        monkeypatch.setattr(linker, name, tracks)


def test_the_result_for_files_does_not_depend_on_their_pace(building, small_windows):
    results = []
    for order in (lambda visit: visit.start), (lambda visit: (visit.camera, visit.start)):
        site = building(noise=0.68)
        results.append(site.store(sorted(site.crowd(50), key=order)).groups())
    assert results[0] == results[1] != site.true_groups()
    assert len(results[0]) < 110


@pytest.mark.parametrize("live", [True, False])
def test_people_carry_on_from_one_window_to_the_next(building, small_windows, live):
    site = building()
    site.store(site.crowd(60), live=live)
    assert site.groups() == site.true_groups()


@pytest.mark.parametrize(("arrival", "linked"), [(0, False), (30, True)])
def test_a_long_stay_is_checked_against_tracks_outside_the_window(
    building, small_windows, arrival, linked
):
    site = building().see((1, "gate", 10, 15), live=True)
    site.store(site.crowd(40), live=True).see((1, "gate", 500, 505), live=True)
    merge_people(site.site, site.person_of(1), site.person_of(122))
    site.see((1, "hall", arrival, 490), live=True)
    assert (site.person_of(123) == site.person_of(1)) == linked


def test_the_work_for_a_new_track_does_not_grow_with_the_site(building, small_windows):
    def steps(people):
        site, counted = building(), []
        site.store(site.crowd(people), live=True).see((1, "gate", 5000, 5005), live=True)
        with site.site.writing() as gallery:
            stored = linker.Stored([], [max(site.tracks.values())])
            gallery.database.set_progress_handler(lambda: counted.append(1), 100)
            Linker(site.matcher, site.site.settings).update(gallery, stored)
        return len(counted)

    assert steps(150) < 1.2 * steps(30)


def test_export_by_person_gives_one_id_in_every_camera_and_once_a_frame(building, tmp_path):
    site = building()
    site.store(site.crowd(6)).see((1, "gate", 0, 5), (1, "gate", 4.5, 9), (1, "hall", 20, 22))
    with site.site.writing() as gallery:  # as in a site from an earlier release
        gallery.database.execute("UPDATE tracks SET person = NULL")
        gallery.database.execute("DELETE FROM sightings")
    rows = {
        camera: read_mot(file) for camera, file in export_mot(site.site, tmp_path, "person").items()
    }
    frames = {camera: found[found[:, 1] == site.person_of(19), 0] for camera, found in rows.items()}
    assert np.diff(frames["gate"]).tolist() == [1] * 90
    assert len(frames["hall"]) == 21
    assert len(np.unique(np.vstack([*rows.values()])[:, 1])) == 7
    with pytest.raises(ValueError, match="Choose track or person"):
        export_mot(site.site, tmp_path, "people")


@pytest.mark.parametrize("live", [True, False])
def test_tracks_that_wait_for_the_next_step_are_linked_when_the_run_ends(
    building, monkeypatch, live
):
    monkeypatch.setattr(linker, "PAUSE", 1e6)
    site = building()
    assert site.store(site.crowd(10), live=live).groups() == site.true_groups()


def test_more_tracks_than_a_window_can_end_at_one_moment(building, small_windows):
    site = building().see(*((who, "gate", who / 10, 20) for who in range(60)))
    assert len(site.people()) == 60
