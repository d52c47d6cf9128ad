"""Runs, searches and exports, through real worker processes."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from detection.boxes import crop
from pipeline import Recording, Site, export_mot, read_mot, run, search, track_video
from pipeline.evaluation import score_search, true_people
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


def assert_means_match_the_crops(site):
    with site.reading() as gallery:
        means = gallery.camera_means()
        for camera in gallery.cameras():
            vectors = np.vstack([gallery.crop_vectors(one.id) for one in site.tracks([camera])])
            assert means._counts[camera] == len(vectors)
            assert means._totals[camera] == pytest.approx(vectors.sum(0), abs=1e-4)


def test_each_person_is_found_first_in_the_other_camera(site, two_cameras):
    people = true_people(site, two_cameras.truth)
    assert sorted(people.values()) == [1, 1, 2, 2, 3, 3]
    score = score_search(site, people)
    assert (score.probes, score.first) == (6, 6)
    assert_means_match_the_crops(site)


def test_one_crop_finds_its_person_in_both_recordings(site, two_cameras):
    gate, people = two_cameras.scenes["gate"], true_people(site, two_cameras.truth)
    ids, boxes, _ = gate.boxes(4.5)
    matches = search(site, image=crop(gate.render(4.5), boxes[0]), top=2)
    assert [people[match.track.id] for match in matches] == [ids[0]] * 2


def test_filters_narrow_the_gallery(site):
    probe = site.tracks(["gate"], until=2)[0].id
    assert len(search(site, track=probe)) == 5
    (only,) = search(site, track=probe, cameras=["lobby"], since=7.5)
    assert (only.rank, only.track.camera, round(only.track.start)) == (1, "lobby", 5)
    assert search(site, track=probe, since=100) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"track": 99}, "no track 99"),
        ({"track": 10**30}, "no track"),
        ({"track": 1, "cameras": ["x' OR 1 --"]}, "only gate, lobby"),
        ({"track": 1, "since": 5, "until": 2}, "empty"),
        ({"track": 1, "top": 0}, "at least 1"),
        ({"image": np.zeros((9, 9))}, "RGB uint8"),
        ({}, "either"),
    ],
)
def test_a_bad_search_names_its_cause(site, arguments, message):
    with pytest.raises(ValueError, match=message):
        search(site, **arguments)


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


def test_a_run_can_be_searched_meanwhile_interrupted_and_done_again(two_cameras, tmp_path):
    def interrupt_once_searchable(done, total):
        if len(Site(tmp_path).tracks()) >= 2:
            assert done < total
            assert search(tmp_path, track=1)
            with pytest.raises(OSError, match="Another run"):
                run(two_cameras.videos, tmp_path)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(two_cameras.videos, tmp_path, workers=1, progress=interrupt_once_searchable)
    assert 2 <= len(Site(tmp_path).tracks()) < 6
    run(two_cameras.videos, tmp_path, workers=1)
    assert len(Site(tmp_path).tracks()) == 6
    assert_means_match_the_crops(Site(tmp_path))


def test_cameras_and_settings_come_from_the_sites_file(two_cameras, tmp_path):
    shutil.copy(two_cameras.videos[0], tmp_path / "clip.mp4")
    site = Site.create(tmp_path / "site")
    site.settings_file.write_text(
        '[gallery]\ncrops_per_track = 2\n[cameras."Tor Süd"]\nsource = "../clip.mp4"', "utf-8"
    )
    run([], site.folder)
    assert [(one.camera, len(site.crops(one.id))) for one in site.tracks()] == [("Tor Süd", 2)] * 3
    assert_means_match_the_crops(site)


@pytest.mark.parametrize("by_hand", [False, True])
def test_another_matcher_describes_the_stored_crops_again(site, two_cameras, by_hand):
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
    assert_means_match_the_crops(site)


def test_new_recordings_use_the_sites_matcher(site, two_cameras):
    site.use_matcher(Matcher("histlbp", "l2"))
    run([f"copy={two_cameras.videos[0]}"], site.folder)
    probe = site.tracks(["copy"])[0]
    assert search(site, track=probe.id)[0].track.start == probe.start


def test_a_site_is_private_to_its_owner(original):
    for path in (original.folder, original.folder / "gallery.sqlite"):
        assert path.stat().st_mode & 0o077 == 0


def test_a_newer_or_damaged_gallery_is_refused(site):
    with closing(sqlite3.connect(site.folder / "gallery.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ValueError, match="Upgrade"):
        site.tracks()
    (site.folder / "gallery.sqlite").write_text("scribbled over, at some length")
    with pytest.raises(OSError, match=r"gallery\.sqlite"):
        site.tracks()
