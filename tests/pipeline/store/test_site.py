"""Runs, searches and exports, through real worker processes."""

import os
import shutil
import socket
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from detection.boxes import crop
from pipeline import Recording, Site, export_mot, read_mot, run, search, track_video
from pipeline.evaluation import score_search, true_people
from pipeline.forgetting import forget
from pipeline.simulator import Scene, Walker
from reid import Matcher


@pytest.fixture(scope="module")
def original(two_cameras, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "site"
    result = run(two_cameras.videos, folder)
    assert [(one.camera, one.frames, one.tracks) for one in result.cameras] == [
        ("gate", 135, 3),
        ("lobby", 135, 3),
    ]
    return Site(folder)


@pytest.fixture
def site(original, tmp_path):
    return Site(shutil.copytree(original.folder, tmp_path / "site"))


def dump(site):
    with closing(sqlite3.connect(site.folder / "gallery.sqlite")) as database:
        return list(database.iterdump())


def test_each_person_is_found_first_in_the_other_camera(site, two_cameras, check_sums):
    people = true_people(site, two_cameras.truth)
    assert sorted(people.values()) == [1, 1, 2, 2, 3, 3]
    score = score_search(site, people)
    assert (score.probes, score.first) == (6, 6)
    check_sums(site)


def test_one_crop_finds_its_person_in_both_recordings(site, two_cameras):
    gate, people = two_cameras.scenes["gate"], true_people(site, two_cameras.truth)
    ids, boxes, _ = gate.boxes(4.5)
    matches = search(site, image=crop(gate.render(4.5), boxes[0]), top=2)
    assert [people[match.track.id] for match in matches] == [ids[0]] * 2


def test_a_whole_photo_finds_the_one_who_is_picked(site, two_cameras):
    people, lobby = true_people(site, two_cameras.truth), two_cameras.scenes["lobby"]
    photo = lobby.render(3.2)  # person 3 is leaving on the left, and person 2 comes in
    picked = [search(site, image=photo, pick=pick, cameras=["gate"])[0] for pick in (1, 2)]
    assert [people[match.track.id] for match in picked] == [3, 2]
    assert people[search(site, image=lobby.render(7), cameras=["gate"])[0].track.id] == 1
    with pytest.raises(ValueError, match="2 people"):
        search(site, image=photo)


def test_a_return_after_five_minutes_is_found_under_the_same_person(
    two_cameras, write_scene, tmp_path
):
    again = write_scene(
        tmp_path / "later.mp4", Scene([Walker(2, [(0, 670, 290), (4, -30, 290)])]), 4
    )
    first = Recording("gate", str(two_cameras.videos[0]), started_at=1.8e9)
    run(
        [first, Recording("gate", str(again), started_at=1.8e9 + 300)], tmp_path / "site", workers=1
    )
    (probe,) = (one for one in Site(tmp_path / "site").tracks() if 2 < one.start < 4)
    best = search(tmp_path / "site", track=probe.id)[0].track
    assert best.started_at == pytest.approx(1.8e9 + 300, abs=1)
    assert (best.person, best.direction, probe.direction) == (probe.person, "left", "right")


def test_filters_narrow_the_gallery(site):
    probe = site.tracks(["gate"], until=2)[0].id
    assert len(search(site, track=probe)) == 5
    (only,) = search(site, track=probe, cameras=["lobby"], since=7.5)
    assert (only.rank, only.track.camera, only.track.start // 2.5) == (1, "lobby", 2)
    assert search(site, track=probe, since=100) == []


def test_the_export_equals_tracking_the_file_alone(site, two_cameras, tmp_path):
    exported = read_mot(export_mot(site, tmp_path / "mot")["gate"])
    alone = track_video(two_cameras.videos[0])
    assert np.delete(exported, 1, 1) == pytest.approx(np.delete(alone, 1, 1), abs=0.01)
    assert set(exported[:, 1]) == {track.id for track in site.tracks(["gate"])}


def test_the_same_footage_is_not_stored_twice_but_more_footage_is(site, two_cameras, tmp_path):
    before = dump(site)
    assert run([shutil.copy(two_cameras.videos[0], tmp_path)], site.folder).frames == 0
    assert dump(site) == before
    run([f"gate={two_cameras.videos[1]}"], site.folder)
    rows = read_mot(export_mot(site, tmp_path)["gate"])
    assert len(set(rows[rows[:, 0] <= 135, 1])) == len(set(rows[rows[:, 0] > 135, 1])) == 3


def test_a_folder_that_grows_replaces_its_start_and_stray_files_change_nothing(
    two_cameras, tmp_path
):
    def add_frames(numbers):
        for number in numbers:
            rgb = two_cameras.scenes["gate"].render(number / 5)
            Image.fromarray(rgb).save(tmp_path / f"{number}.jpg")
        return run([Recording("gate", str(tmp_path), fps=5)], tmp_path / "site").frames

    assert [add_frames(range(15)), add_frames([]), add_frames(range(15, 45))] == [15, 0, 45]
    assert len(Site(tmp_path / "site").tracks()) == 3


def test_one_camera_takes_several_files_in_a_run(two_cameras, tmp_path):
    first, second = two_cameras.videos
    assert run([f"gate={first}", f"Gate={second}", f"gate={first}"], tmp_path).frames == 270
    assert len(Site(tmp_path).tracks("gate")) == 6


def test_a_source_that_is_not_video_leaves_everything_as_it_was(site, two_cameras, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    before, sources = dump(site), [f"new={two_cameras.videos[0]}", tmp_path / "notes.mp4"]
    for folder in (site.folder, tmp_path / "fresh"):
        with pytest.raises(ValueError, match=r"notes\.mp4"):
            run(sources, folder)
    assert dump(site) == before
    assert not (tmp_path / "fresh").exists()


def test_a_run_can_be_searched_meanwhile_interrupted_and_done_again(
    two_cameras, tmp_path, check_sums
):
    def interrupt_once_searchable(done, total):
        if len(Site(tmp_path).tracks()) >= 2:
            assert done < total
            assert search(tmp_path, track=1)
            with pytest.raises(OSError, match="Another run"):
                Site(tmp_path).use_matcher(Matcher())
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(two_cameras.videos, tmp_path, workers=1, progress=interrupt_once_searchable)
    assert 2 <= len(Site(tmp_path).tracks()) < 6
    run(two_cameras.videos, tmp_path, workers=1)
    assert len(Site(tmp_path).tracks()) == 6
    check_sums(Site(tmp_path))


def test_cameras_and_settings_come_from_the_sites_file(two_cameras, tmp_path, check_sums):
    shutil.copy(two_cameras.videos[0], tmp_path / "clip.mp4")
    site = Site.create(tmp_path / "site")
    site.settings_file.write_text(
        '[gallery]\ncrops_per_track = 2\n[cameras."Tor Süd"]\nsource = "../clip.mp4"', "utf-8"
    )
    run([], site.folder)
    assert [(one.camera, len(site.crops(one.id))) for one in site.tracks()] == [("Tor Süd", 2)] * 3
    check_sums(site)


@pytest.mark.parametrize("by_hand", [False, True])
def test_another_matcher_describes_the_stored_crops_again(site, two_cameras, by_hand, check_sums):
    people = true_people(site, two_cameras.truth)
    labelled = [(image, person) for track, person in people.items() for image in site.crops(track)]
    matcher = Matcher("whos", "kissme", "rnp", pca=8).fit(*zip(*labelled, strict=True))
    if by_hand:
        matcher.save(site.matcher_file)
    else:
        run([], site.folder, matcher)
    assert score_search(site, people).first == 6
    with site.reading() as gallery:
        assert gallery.crop_vectors(1) == pytest.approx(
            matcher.describe(gallery.crops(1)), abs=1e-3
        )
    check_sums(site)


def test_new_recordings_use_the_sites_matcher(site, two_cameras):
    site.use_matcher(Matcher("histlbp", "l2"))
    run([f"copy={two_cameras.videos[0]}"], site.folder)
    probe = site.tracks(["copy"])[0]
    assert search(site, track=probe.id)[0].track.start == probe.start


def test_a_run_keeps_every_file_private_and_can_be_made_to_forget(
    two_cameras, tmp_path, found_in, traces
):
    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def look_and_forget(site):
        wait_until(lambda: (site.folder / "matcher.zip").exists() and len(site.tracks()) >= 2)
        search(site, track=1)
        files = {path.name: path.lstat().st_mode & 0o077 for path in site.folder.iterdir()}
        gone = traces(site, [1])
        with site.reading() as gallery:
            gallery.tracks()
            forgetting = pool.submit(forget, site, track=1)
            wait_until(lambda: site.tracks()[0].id != 1)
        return files, forgetting.result(), found_in(site, gone)

    def start_looking(site):
        looks.append(pool.submit(look_and_forget, site))
        looks[0].add_done_callback(lambda _: stop.set())

    with socket.create_server(("127.0.0.1", 0)) as free:  # a run that listens waits to be stopped
        address = f"127.0.0.1:{free.getsockname()[1]}"
    looks, stop, mask = [], threading.Event(), os.umask(0)
    try:
        with ThreadPoolExecutor(2) as pool:
            video, folder = two_cameras.videos[0], tmp_path / "site"
            run([video], folder, on_site=start_looking, stop=stop, listen=address)
    finally:
        os.umask(mask)
    files, erased, left = looks[0].result()
    assert {"gallery.sqlite-wal", "audit.jsonl", "matcher.zip", ".sockets"} < files.keys()
    assert files == dict.fromkeys(files, 0)
    assert (erased, left) == ([1], [])
    assert Site(tmp_path / "site").settings.gallery.retention_days == 30


def test_a_newer_or_damaged_gallery_is_refused(site):
    with closing(sqlite3.connect(site.folder / "gallery.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ValueError, match="Upgrade"):
        site.tracks()
    (site.folder / "gallery.sqlite").write_text("scribbled over, at some length")
    with pytest.raises(OSError, match=r"gallery\.sqlite"):
        site.tracks()


def test_someone_elses_site_is_not_taken_for_a_missing_one(tmp_path, locked_out):
    folder = Site.create(tmp_path / "site").folder
    with locked_out(folder), pytest.raises(PermissionError, match="as its owner"):
        Site(folder)
