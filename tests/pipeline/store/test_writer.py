import signal
import subprocess
import sys

import numpy as np
import pytest

from pipeline import Recording
from pipeline.store import NotFound, TrackFilter
from pipeline.transport.messages import Batch, Piece


def test_a_track_gathers_its_tracklets_and_ends_when_nothing_can_continue_it(stock, check_sums):
    with stock.site.writing() as gallery:
        key = stock.camera(gallery)

        def add(time, pieces, decided):
            return gallery.add(key, Batch(1, time, pieces), decided, max_crops=3, linger=5)

        assert add(2, [stock.piece(7, np.eye(4)[:2], 0)], {}) == ([], [])
        assert add(3, [], {7: 7}) == ([1], [])
        assert add(6, [stock.piece(8, np.eye(4)[2:], 4, lefts=(0, -400))], {8: 7}) == ([1], [])
        assert [add(time, [], {}) for time in (10, 12, 13)] == [([], []), ([], [1]), ([], [])]
        track = gallery.track(1)
        assert (track.start, track.end, track.direction) == (0, 6, "left")
        assert (len(gallery.crop_ids(1)), len(gallery.path(1))) == (3, 10)
    check_sums(stock.site)


def test_a_tracklet_that_nobody_decides_gets_a_track(stock):
    with stock.site.writing() as gallery:
        key = stock.camera(gallery)
        gallery.add(key, Batch(1, 2, [stock.piece(1, [[1]], 0)]), {}, 8)
        assert gallery.add(key, Batch(2, 11, [stock.piece(2, [[2]], 9)]), {}, 8).changed == [1]
        assert gallery.settle(key) == ([2], [1, 2])
        assert gallery.progress(key) == (2, 2, False)


def test_someone_who_stays_an_hour_costs_no_more_at_the_end(stock):
    def steps_of_a_minute(minute):
        steps = []
        gallery.database.set_progress_handler(lambda: steps.append(1), 100)
        for second in range(60 * minute, 60 * minute + 60, 3):
            number = second // 12  # the tracker loses them now and then
            piece = stock.piece(number, stock.random.random((1, 4)), second)
            gallery.add(key, Batch(second, second, [piece]), {number: 0}, 8)
        return len(steps)

    with stock.site.writing() as gallery, gallery.transaction():
        key = stock.camera(gallery)
        steps = [steps_of_a_minute(minute) for minute in range(60)]
        assert (len(gallery.tracks()), len(gallery.crop_ids(1))) == (1, 8)
    assert steps[-1] < 1.1 * steps[1]


def test_hidden_tracks_leave_the_list_and_the_means_and_can_return(stock, check_sums):
    stock.visits(stock.random.random((3, 4)))
    with stock.site.writing() as gallery:
        key = stock.camera(gallery)
        for scenery, marked, shown in [
            (True, 0, [2, 3]),
            (False, 1, [1, 3]),
            (False, 0, [1, 2, 3]),
        ]:
            gallery.add(key, Batch(1, 30, [Piece(1, b"", False, [], scenery)]), {}, 8)
            with gallery.transaction():
                gallery.database.execute(
                    "UPDATE tracks SET marked_false = ? WHERE id = 2", (marked,)
                )
            assert [track.id for track in gallery.tracks()] == shown
            assert len(gallery.tracks(TrackFilter(hidden=True))) == 3
            assert gallery.centred_vectors([1, 2, 3]).shape == (3, 4)
            check_sums(stock.site)


def test_an_inner_transaction_fails_alone_and_an_outer_takes_all_with_it(stock):
    def fail_after_a_visit():
        with gallery.transaction():
            stock.visit(gallery, [1])
            raise KeyError

    with stock.site.writing() as gallery:
        with gallery.transaction():
            stock.visit(gallery, [1])
            with pytest.raises(KeyError):
                fail_after_a_visit()
            assert stock.site.tracks() == []
        with pytest.raises(KeyError):
            fail_after_a_visit()
    assert len(stock.site.tracks()) == 1


def test_a_full_disk_loses_only_what_was_not_acknowledged(stock, check_sums):
    stored = []

    def fill():
        while True:
            with gallery.transaction():
                track = stock.visit(gallery, stock.random.random((3, 512)))
            stored.append(track)

    with stock.site.writing() as gallery:
        gallery.database.execute("PRAGMA max_page_count = 150")
        with pytest.raises(OSError, match="disk is full"):
            fill()
        gallery.database.execute("PRAGMA max_page_count = 9999")
        stored.append(stock.visit(gallery, stock.random.random((3, 512))))
    assert [track.id for track in stock.site.tracks()] == stored
    assert len(stored) > 5
    check_sums(stock.site)


def test_a_kill_loses_only_what_was_not_acknowledged(stock, check_sums):
    writing = f"""
import numpy as np
from pipeline import Site
from pipeline.transport.messages import Batch, Crop, Piece

with Site({str(stock.site.folder)!r}).writing() as gallery:
    assert gallery.database.execute("PRAGMA synchronous").fetchone() == (2,)  # for power cuts
    key = gallery.begin_connection("gate", "", 0, "")
    for n in range(10**6):
        crop = Crop(n, n, 1, bytes(9000), np.full(64, n, "f4").tobytes())
        piece = Piece(n, np.array([n, n, 0, 0, 9, 9, 1.0]).tobytes(), True, [crop])
        print(*gallery.add(key, Batch(n, n, [piece]), {{n: n}}, 8).changed, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", writing], stdout=subprocess.PIPE) as process:
        acknowledged = [int(process.stdout.readline()) for _ in range(100)]
        process.send_signal(signal.SIGKILL)
        acknowledged += map(int, process.stdout)
    stored = [track.id for track in stock.site.tracks()]
    assert stored in (acknowledged, [*acknowledged, len(acknowledged) + 1])
    check_sums(stock.site)


def test_files_given_together_share_a_timeline_and_a_cameras_follow_each_other(stock, tmp_path):
    def begin(camera, name, length=60, **options):
        (tmp_path / name).write_text(name)
        key = gallery.begin_recording(Recording(camera, str(tmp_path / name), **options), length)
        query = "SELECT timeline, origin FROM recordings WHERE id = ?"
        return gallery.database.execute(query, (key,)).fetchone()

    with stock.site.writing() as gallery:
        assert [begin("a", "1"), begin("b", "2"), begin("A", "3")] == [(1, 0), (1, 0), (1, 60)]
        assert begin("a", "dated", started_at=5e8) == (0, 5e8)
        gallery.begin_group()
        assert [begin("a", "4", None), begin("a", "5")] == [(2, 0), (3, 0)]
        gallery.begin_group()
        assert [begin("a", "1"), begin("a", "6")] == [(1, 0), (1, 120)]
        clips = [begin("c", "7", offset=offset, duration=10, follows=9) for offset in (0, 10)]
        assert clips == [(1, 9)] * 2
        with pytest.raises(ValueError, match="stored twice"):
            begin("c", "7")


def test_splitting_and_joining_undo_each_other(stock, check_sums):
    with stock.site.writing() as gallery:
        first = stock.visit(gallery, np.eye(4), seconds=4)
        elsewhere = stock.visit(gallery, np.ones(4), "lobby", start=9)
        track, path = gallery.track(first), gallery.path(first)
        later = gallery.split_track(first, 2.5)
        assert [(one.start, one.end) for one in gallery.tracks_by_id([first, later])] == [
            (0, 2),
            (3, 4),
        ]
        assert gallery.crop_vectors(later).tolist() == np.eye(4)[2:].tolist()
        check_sums(stock.site)
        with pytest.raises(ValueError, match="one recording"):
            gallery.join_tracks(first, elsewhere)
        with pytest.raises(ValueError, match="after its start"):
            gallery.split_track(first, 0)
        gallery.join_tracks(first, later)
        with pytest.raises(NotFound):
            gallery.track(later)
        assert gallery.track(first) == track
        assert gallery.path(first).tolist() == path.tolist()
        assert gallery.split_track(first, 3, later) == later
    check_sums(stock.site)


def test_pages_cover_the_tracks_once(stock):
    stock.visits(np.ones((9, 2)), ["gate", "lobby"])
    with stock.site.reading() as gallery:

        def page(**options):
            return [one.id for one in gallery.tracks(TrackFilter(["GATE"]), limit=2, **options)]

        assert [page(), page(after=3), page(after=7), page(after=10**30)] == [
            [1, 3],
            [5, 7],
            [9],
            [],
        ]
        assert [page(newest_first=True), page(newest_first=True, before=7)] == [[9, 7], [5, 3]]
