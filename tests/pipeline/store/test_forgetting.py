"""Erasure is checked by looking for what was erased in every byte of the site."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from deploy.measure.large_site import make_large_site
from pipeline import audit, forgetting, search
from pipeline.forgetting import forget, forget_expired
from pipeline.people import label_identity, label_pair, rename_person
from pipeline.store import NotFound, wiping
from pipeline.store.blocks import read_block
from pipeline.transport.messages import Batch
from pipeline.watches import add_watch, list_watches


def test_nothing_is_left_of_a_person_not_even_of_crops_dropped_earlier(
    stock, check_sums, traces, found_in
):
    given = {number: [] for number in range(12)}
    with stock.site.writing() as gallery:
        gallery.database.execute("PRAGMA secure_delete = OFF")  # makes stale copies common
        key = stock.camera(gallery)
        with gallery.transaction():
            for second in range(30):  # better crops keep replacing others
                pieces = [stock.piece(n, stock.random.random((2, 32)), 3 * second) for n in given]
                for piece in pieces:
                    given[piece.tracklet] += [crop.vector[:16] for crop in piece.crops]
                gallery.add(key, Batch(second, 3 * second, pieces), {n: n for n in given}, 8)
        alone = stock.visit(gallery, stock.random.random(32), "lobby")
        (lobby_sum,) = gallery.database.execute(
            "SELECT vector_sum FROM cameras WHERE id = 2"
        ).fetchone()
    tracks = [*range(1, 13, 2), alone]
    label_identity(stock.site, dict.fromkeys(tracks, 5))
    person = stock.site.tracks()[0].person
    rename_person(stock.site, person, "Ada Lovelace", "seen with a loom")
    add_watch(stock.site, track=1)
    kept, gone = traces(stock.site, [2]), traces(stock.site, tracks)
    gone += [b"Lovelace", b"a loom", lobby_sum[:32]]
    assert found_in(stock.site, gone) == gone

    assert forget(stock.site, person=person, account="dpo") == tracks
    assert found_in(stock.site, gone + [one for n in range(0, 12, 2) for one in given[n]]) == []
    assert found_in(stock.site, kept) == kept
    assert list_watches(stock.site) == []
    check_sums(stock.site)
    entry = audit.entries(stock.site)[-1]
    assert entry == entry | {"action": "forget", "account": "dpo", "person": person, "erased": 7}


def test_the_saved_index_forgets_too(tmp_path, found_in):
    site = make_large_site(tmp_path, 2100, cameras=2)
    with site.reading() as gallery:
        block = read_block(gallery.database, 0)
    code = [block.codes[block.rows["track"] == 9].tobytes()[:24]]
    assert found_in(site, code)
    forget(site, track=9)
    assert not found_in(site, code)
    assert [match.track.id for match in search(site, track=10, top=2)] in ([11, 12], [12, 11])


def test_forgetting_waits_for_a_reader_and_says_if_it_stays(stock, monkeypatch, traces, found_in):
    stock.visits(stock.random.random((3, 32)))
    first, second = traces(stock.site, [1]), traces(stock.site, [2])
    with ThreadPoolExecutor(1) as pool:
        with stock.site.reading() as gallery:
            assert len(gallery.tracks()) == 3
            forgotten = pool.submit(forget, stock.site, track=1)
            while len(stock.site.tracks()) == 3:
                time.sleep(0.01)
            assert gallery.crops(1)
            assert not forgotten.done()
        assert forgotten.result() == [1]
    assert not found_in(stock.site, first)

    monkeypatch.setattr(forgetting, "READER_PATIENCE", 0)
    with stock.site.reading() as gallery:
        gallery.tracks()
        with pytest.raises(OSError, match="still reads"):
            forget(stock.site, track=2)
    with stock.site.writing():
        assert not found_in(stock.site, second)


def test_wiping_that_fails_is_reported_and_finished_by_the_next_writer(stock, monkeypatch):
    def full(database):
        raise sqlite3.OperationalError("database or disk is full")

    stock.visits(stock.random.random((3, 32)))
    with monkeypatch.context() as patch:
        patch.setattr(wiping, "wipe", full)
        with pytest.raises(OSError, match="Free twice its size"):
            forget(stock.site, track=1)
    with stock.site.writing() as gallery:
        assert gallery.database.execute("SELECT wipe FROM gallery").fetchone() == (wiping.DONE,)
        assert [track.id for track in gallery.tracks()] == [2, 3]


def test_expiries_do_not_repeat_a_rebuild_that_failed(stock, traces, found_in):
    rebuilds = []

    def refuse_rebuilding(action, *_):
        if action == sqlite3.SQLITE_ATTACH:  # how VACUUM begins
            rebuilds.append(action)
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK

    with stock.site.writing() as gallery:
        for vector in stock.random.random((4, 32)):
            stock.visit(gallery, vector)
        gone = traces(stock.site, [1])
        gallery.database.set_authorizer(refuse_rebuilding)
        gallery.delete_tracks([1], wiping.REBUILD)
        assert not found_in(stock.site, gone)  # the log is emptied all the same
        gallery.delete_tracks([2])
        assert len(rebuilds) == 1
        gallery.delete_tracks([3], wiping.REBUILD)
        assert len(rebuilds) == 2


def test_a_run_is_told_of_the_pause_that_a_large_gallery_means(stock, monkeypatch, caplog):
    stock.visits(np.eye(2))
    monkeypatch.setattr(forgetting, "has_hub", lambda site: True)
    forget(stock.site, track=1)
    assert not caplog.text
    monkeypatch.setattr(forgetting, "LARGE_GALLERY", 100_000)
    forget(stock.site, track=2)
    assert "may drop frames" in caplog.text


def test_a_run_gathers_expiries_for_a_few_minutes(stock):
    stock.visits(np.eye(4))

    def expire_with_ages(minutes_over):
        with stock.site.writing() as gallery:
            for track, minutes in minutes_over.items():
                aged = time.time() - 30 * 86400 - 60 * minutes, track
                gallery.database.execute("UPDATE tracks SET stored_at = ? WHERE id = ?", aged)
            return forgetting.expire(gallery, stock.site.settings, stock.site)

    assert [expire_with_ages(ages) for ages in ({1: 1, 2: 0.1}, {1: 5}, {3: 0.1})] == [0, 2, 0]
    assert forget_expired(stock.site) == 1


def test_someone_forgotten_while_in_view_is_a_new_track_afterwards(stock, check_sums):
    with stock.site.writing() as gallery:
        key = stock.camera(gallery)
        gallery.add(key, Batch(1, 2, [stock.piece(1, [[1, 2]], 0)]), {1: 1}, 8)
        gallery.delete_tracks([1])
        gallery.add(key, Batch(2, 20, [stock.piece(1, [[3, 4]], 3)]), {}, 8)
        assert [(track.id, track.start) for track in gallery.tracks()] == [(2, 3)]
    check_sums(stock.site)


def test_before_takes_labelled_tracks_and_undecided_tracklets_too(stock, found_in):
    stock.visits(stock.random.random((4, 32)), apart=60)
    label_pair(stock.site, 1, 4, True)
    waiting = stock.piece(99, stock.random.random((1, 32)), 1)
    with stock.site.writing() as gallery:
        gallery.add(stock.camera(gallery), Batch(1, 3, [waiting]), {}, 8)
    assert forget(stock.site, before=datetime(2027, 1, 1, 0, 2, tzinfo=UTC)) == [1, 2]
    assert not found_in(stock.site, [waiting.crops[0].vector])


def test_a_mistaken_request_erases_nothing(stock):
    stock.visits(np.eye(2))
    with pytest.raises(NotFound):
        forget(stock.site, track=10**30)
    with pytest.raises(NotFound):
        forget(stock.site, person=1)
    with pytest.raises(ValueError, match="not a date"):
        forget(stock.site, before=90)
    with pytest.raises(ValueError, match="either"):
        forget(stock.site)
    assert len(stock.site.tracks()) == 2
    assert audit.entries(stock.site) == []


def test_a_new_site_keeps_tracks_30_days_and_those_labelled_or_watched_longer(
    stock, check_sums, traces, found_in
):
    assert "\nretention_days = 30\n" in stock.site.settings_file.read_text()
    stock.visits(stock.random.random((6, 32)))
    label_pair(stock.site, 1, 2, False)
    add_watch(stock.site, track=3)
    gone = traces(stock.site, [4])
    with stock.site.writing() as gallery:
        for track, days in enumerate([99, 99, 99, 30.1, 29.9], 1):
            aged = time.time() - days * 86400
            gallery.database.execute("UPDATE tracks SET stored_at = ? WHERE id = ?", (aged, track))
    assert forget_expired(stock.site) == 1
    assert [track.id for track in stock.site.tracks()] == [1, 2, 3, 5, 6]
    assert not found_in(stock.site, gone)
    assert audit.entries(stock.site)[-1]["action"] == "expire"
    check_sums(stock.site)


def test_the_audit_log_takes_many_writers_and_outlives_a_torn_line(tmp_path):
    audit.record(tmp_path, "export", "ada", note='two\n"lines"', nothing=None, ids=np.arange(2))
    with (tmp_path / audit.LOG_FILE).open("a") as log:
        log.write('{"time": "20')
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: audit.record(tmp_path, "search", track=number), range(200)))
    first, *rest = audit.entries(tmp_path)
    assert first == {"time": first["time"], "account": "ada", "action": "export"} | {
        "note": 'two\n"lines"',
        "ids": [0, 1],
    }
    assert sorted(entry["track"] for entry in rest) == list(range(200))
    assert audit.entries(tmp_path, 3) == rest[-3:]
    assert (
        audit.entries(tmp_path, account="ada")
        == audit.entries(tmp_path, action="export")
        == [first]
    )
    assert audit.entries(tmp_path, since=datetime(2999, 1, 1)) == []
