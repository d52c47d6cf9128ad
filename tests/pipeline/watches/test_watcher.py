import json
import time

import numpy as np
import pytest

from pipeline import audit, people
from pipeline.forgetting import forget
from pipeline.site import Site
from pipeline.store import NotFound, Stored
from pipeline.watches import (
    Watcher,
    add_watch,
    find_watch,
    list_events,
    list_watches,
    remove_watch,
    watch_picture,
)
from reid import Matcher


def listed(site, watch):
    return [candidate.track.id for candidate in find_watch(site, watch).shortlist]


def test_a_track_a_person_and_an_image_each_fire_for_their_own_person_only(street):
    site = street.site
    by_track = add_watch(site, track=3, name="  red\ncoat ")
    by_person = add_watch(site, person=site.tracks()[4].person)
    by_image = add_watch(site, image=street.picture(40))
    tracks, events = street.walk([30, 3, 31, 40, 32, 5, 33])
    assert [(event.watch, event.track.id) for event in events] == [
        (by_track, tracks[1]),
        (by_image, tracks[3]),
        (by_person, tracks[5]),
    ]
    assert list_events(site, after=events[0].id, limit=1)[0].id == events[1].id
    line = json.loads(events[0].to_json())
    assert (line["watch_name"], line["track"], line["camera"]) == ("red coat", tracks[1], "gate")
    watches = list_watches(site)
    assert [(one.kind, one.alerts) for one in watches] == [
        ("track", 1),
        ("person", 1),
        ("image", 1),
    ]
    assert [one.confident for one in watches[0].shortlist] == [True] + [False] * 6


def test_a_match_fires_once_as_it_grows_and_after_a_restart(street):
    add_watch(street.site, track=3)
    (track,), events = street.walk([3], tracklet=17, ended=False)
    assert len(events) == 1
    assert street.walk([3, 3], tracklet=17, ended=False) == ([track, track], [])
    street.watcher = Watcher(street.matcher, street.site.settings)
    assert street.walk([3], tracklet=17) == ([track], [])
    assert [event.id for event in street.walk([3])[1]] == [2]


def test_a_batch_that_is_rolled_back_fires_when_it_comes_again(street):
    (track,), _ = street.walk([3])
    add_watch(street.site, track=3)
    with street.site.writing() as gallery:
        with pytest.raises(OSError, match="full"), gallery.transaction():
            assert street.watcher.update(gallery, Stored([track], []))
            raise OSError("The disk is full.")
        with gallery.transaction():
            assert len(street.watcher.update(gallery, Stored([track, 3], []))) == 1


def test_the_list_is_the_top_k_of_all_that_came_though_few_are_kept(street, monkeypatch):
    monkeypatch.setattr("pipeline.watches.watcher.RESERVE", 2)
    tracks, _ = street.walk(range(30, 70))
    watch = add_watch(street.site, track=3, top=4)
    with street.site.writing() as gallery, gallery.transaction():
        for track in tracks:
            street.watcher.update(gallery, Stored([track], []))
        probe, vectors = gallery.centred_vector(3), gallery.centred_vectors(tracks)
        (kept,) = gallery.database.execute("SELECT count(*) FROM watch_candidates").fetchone()
    likeness = vectors @ probe / np.linalg.norm(vectors, axis=1)
    assert listed(street.site, watch) == [tracks[row] for row in np.argsort(-likeness)[:4]]
    assert kept < 30


def test_rejected_and_false_tracks_leave_the_list_and_the_next_move_up(street):
    watch = add_watch(street.site, track=3, top=2)
    street.walk(range(30, 36))
    before = listed(street.site, watch)
    edit = people.label_pair(street.site, 3, before[0], same=False)
    people.label_false_detection(street.site, before[1])
    assert len(set(listed(street.site, watch)) - set(before)) == 2
    people.undo(street.site, edit)
    assert listed(street.site, watch)[0] == before[0]


def test_a_probe_that_is_marked_false_disturbs_nothing(street):
    add_watch(street.site, track=3)
    watch = add_watch(street.site, track=4)
    people.label_false_detection(street.site, 3)
    assert [event.watch for event in street.walk([4, 30])[1]] == [watch]


def test_an_image_can_be_watched_for_before_anyone_is_seen(street, tmp_path):
    new = type(street)(Site.create(tmp_path / "new"))
    add_watch(new.site, image=new.picture(40))
    tracks, events = new.walk([*range(1, 17), 40])
    assert [event.track.id for event in events] == tracks[-1:]


def test_a_watch_follows_its_person_through_a_merge(street):
    a, b = (track.person for track in street.site.tracks()[:2])
    watch = add_watch(street.site, person=b)
    people.merge_people(street.site, a, b)
    assert find_watch(street.site, watch).person == a


def test_a_watch_keeps_to_its_cameras(street):
    street.walk(range(20, 30), "Lobby")
    watch = add_watch(street.site, track=3, cameras=["lobby"])
    assert street.walk([3], "gate")[1] == []
    tracks, events = street.walk([3], "Lobby")
    assert [event.track.id for event in events] == tracks == listed(street.site, watch)


def test_a_listed_camera_is_watched_though_a_run_spells_it_otherwise(street):
    street.site.settings_file.write_text("[cameras.Lobby]\nsource = 'lobby.mp4'")
    watch = add_watch(street.site, track=3, cameras=["Lobby"])
    tracks, _ = street.walk([3], "lobby")
    assert listed(street.site, watch) == tracks


def test_watches_survive_a_change_of_matcher(street):
    site = street.site
    watches = [add_watch(site, track=3), add_watch(site, image=street.picture(3))]
    (first, _), _ = street.walk([3, 30])
    old = find_watch(site, watches[0]).shortlist[1].distance
    street.use(Matcher("histlbp", "l2"))
    (second,), events = street.walk([3])
    assert [(event.watch, event.track.id) for event in events] == [(w, second) for w in watches]
    for watch in watches:
        assert set(listed(site, watch)[:2]) == {first, second}
    assert find_watch(site, watches[0]).shortlist[2].distance != pytest.approx(old, rel=0.01)


def test_persistence_ends_when_nearer_strangers_fill_the_list(street, monkeypatch):
    watch = add_watch(street.site, track=3, top=1)
    assert find_watch(street.site, watch).persistence is None
    monkeypatch.setattr(time, "time", lambda: 2e9)
    (match,), _ = street.walk([30])
    people.label_pair(street.site, 3, match, same=True)
    monkeypatch.setattr(time, "time", lambda: 2e9 + 40)
    assert find_watch(street.site, watch).persistence == 40
    (double,), _ = street.walk([3])
    with street.site.writing() as gallery:
        gallery.database.execute("UPDATE tracks SET person = 999 WHERE id = ?", (double,))
    monkeypatch.setattr(time, "time", lambda: 2e9 + 100)
    now = find_watch(street.site, watch)
    assert (now.persistence, now.shortlist[0].seconds_listed) == (40, 60)


def test_forgetting_a_person_takes_their_watch_and_its_name_along(street):
    site = street.site
    add_watch(site, track=3, name="Unmistakable Name")
    other = add_watch(site, track=4)
    street.walk([3])
    forget(site, person=site.tracks()[2].person)
    assert [(watch.id, watch.shortlist) for watch in list_watches(site)] == [(other, [])]
    assert list_events(site) == []
    files = [file for file in site.folder.iterdir() if file.is_file()]
    assert not any(b"Unmistakable" in file.read_bytes() for file in files)


def test_a_removed_watch_is_silent_and_leaves_no_picture(street):
    site = street.site
    watch = add_watch(site, image=street.picture(40), account="ann")
    street.walk([40])
    picture = watch_picture(site, watch)
    remove_watch(site, watch, account="bob")
    assert street.walk([40])[1] == list_events(site) == []
    assert picture[700:760] not in (site.folder / "gallery.sqlite").read_bytes()
    assert [(entry["account"], entry["action"]) for entry in audit.entries(site)] == [
        ("ann", "add watch"),
        ("bob", "remove watch"),
    ]
    with pytest.raises(NotFound, match="no watch 1"):
        remove_watch(site, watch)


def test_bad_watches_are_refused_and_leave_nothing(street):
    for arguments, message in [
        ({}, "either"),
        ({"track": 1, "person": 1}, "either"),
        ({"track": 999}, "no track 999"),
        ({"person": 999}, "no person 999"),
        ({"track": 1, "top": 0}, "not 0"),
        ({"track": 1, "name": "x" * 201}, "201 characters"),
        ({"track": 1, "cameras": ["gaet"]}, "no camera 'gaet'"),
    ]:
        with pytest.raises(ValueError, match=message):
            add_watch(street.site, **arguments)
    assert list_watches(street.site) == audit.entries(street.site) == []
