"""The hub without sockets, fed scripted batches."""

import time
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
from msgspec.structs import replace

from deploy.measure.kills.truth import stored_boxes
from pipeline import Recording, search
from pipeline.forgetting import expire
from pipeline.hub.hub import Hub
from pipeline.transport.messages import pack_path, pack_vector, unpack_path
from pipeline.transport.protocol import Connection, Delivery

GATE = Connection("gate", "rtsp://gate", 1e9)


@pytest.fixture
def hub_of(site, matcher):
    """A hub that ends as a killed one does, without `finish`."""

    @contextmanager
    def opened():
        with site.writing() as gallery:
            yield Hub(gallery, site.settings, matcher)

    return opened


@pytest.fixture
def deliver(matcher):
    fingerprint = matcher.fingerprint

    def call(hub, stream, sequence, batch, connection=GATE, worker="annex", **changes):
        delivery = replace(Delivery(stream, sequence, fingerprint, batch, connection), **changes)
        with hub.storing():
            return hub.deliver(delivery, worker, lambda camera: camera != "vault")

    return call


def frames_by_track(site, camera="gate"):
    tracks = {}
    for track, frame in stored_boxes(site.folder, camera).elements():
        tracks.setdefault(track, []).append(frame)
    return {track: sorted(frames) for track, frames in tracks.items()}


def test_repeated_batches_are_stored_once_across_restarts(site, hub_of, deliver, standing):
    for seconds in ([1, 2, 2, 1, 3], [2, 3, 4], [4, 5, 5]):
        with hub_of() as hub:
            for second in seconds:
                assert deliver(hub, 7, second, standing(second, final=second == 5)) is None
    assert frames_by_track(site) == {1: list(range(1, 51))}


def test_a_resumed_file_keeps_each_track_though_people_look_and_move_alike(
    site, hub_of, deliver, standing, walk
):
    def claim(hub, stream):
        with hub.storing():
            recording = hub.gallery.begin_recording(Recording("gate", str(walk.video)))
            return hub.claim(recording, "gate", stream, "annex")

    with hub_of() as hub:
        assert claim(hub, 1).after_frame == 0
        for second in range(1, 9):
            deliver(hub, 1, second, standing(second, {1: 100, 2: 125}), None)
    with hub_of() as hub:
        assert claim(hub, 2).after_frame == 50
        assert "handed to another" in deliver(hub, 1, 9, standing(9), None)
        for second in range(6, 13):
            places = {1: 125, 2: 100} | ({3: 400} if second > 7 else {})
            batch = standing(second, places, final=second == 12)
            for piece in batch.pieces:
                piece.scenery = True  # since this pass, nobody has moved
            deliver(hub, 2, second - 5, batch, None)
        assert hub.gallery.progress(1)[::2] == (120, True)
        lefts = [set(hub.gallery.path(track)[:, 2]) for track in (1, 2, 3)]
    assert [track.id for track in site.tracks()] == [1, 2]
    assert lefts == [{100}, {125}, {400}]
    whole = list(range(1, 121))
    assert frames_by_track(site) == {1: whole, 2: whole, 3: whole[70:]}


def test_someone_who_stays_an_hour_is_searchable_at_once_and_costs_no_more_memory(
    site, hub_of, deliver, standing
):
    def stay(seconds):
        with hub.storing():
            for second in seconds:
                batch = standing(second)
                batch.pieces[0].crops *= second < 3 or second % 60 == 0
                assert deliver(hub, 7, second, batch) is None

    with hub_of() as hub:
        stay(range(1, 4))
        assert [match.track.id for match in search(site, image=site.crops(1)[0])] == [1]
        stay(range(4, 3000))
        tracemalloc.start()
        stay(range(3000, 3200))
        before, _ = tracemalloc.get_traced_memory()
        stay(range(3200, 3601))
        after, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert after - before < 100_000  # the boxes of those seconds alone take 224,000 bytes
    (track,) = site.tracks()
    assert (track.end, len(site.crops(1))) == (3600, 8)


def with_path(column, value):
    def spoil(batch):
        path = unpack_path(batch.pieces[0].path).copy()
        path[5, column] = value
        batch.pieces[0].path = pack_path(path)

    return spoil


def with_crop(**changes):
    def spoil(batch):
        crop = batch.pieces[0].crops[0]
        values = {name: change(getattr(crop, name)) for name, change in changes.items()}
        batch.pieces[0].crops = [replace(crop, **values)]

    return spoil


FAULTS = [
    (with_path(2, np.nan), "not finite"),
    (with_path(3, 1e300), "too large"),
    (with_path(5, 0), "width or height"),
    (with_path(0, 1), "in order"),
    (with_path(1, -1), "in order"),
    (with_crop(vector=lambda vector: vector[:-4]), "the matcher makes"),
    (with_crop(vector=lambda vector: vector[:-4] + pack_vector(np.array([np.inf]))), "not finite"),
    (with_crop(quality=lambda _: np.nan), "not finite"),
    (with_crop(frame=lambda _: 10**6), "ends at frame"),
    (with_crop(jpeg=lambda _: b"GIF89a"), "JPEG"),
    (with_crop(jpeg=lambda jpeg: jpeg[:-100]), "JPEG"),
    (lambda batch: setattr(batch.pieces[0], "path", b"12345678"), "whole rows"),
    (lambda batch: setattr(batch.pieces[0], "tracklet", 2**63), "a tracklet"),
    (lambda batch: batch.pieces.extend(batch.pieces), "two pieces"),
    (lambda batch: setattr(batch, "time", np.nan), "nan"),
    (lambda batch: setattr(batch, "time", 0.5), "earlier"),
]


def test_a_faulty_batch_is_refused_and_the_stream_goes_on(site, hub_of, deliver, standing):
    with hub_of() as hub:
        deliver(hub, 7, 1, standing(1))
        for spoil, reason in FAULTS:
            spoil(batch := standing(2))
            assert reason in deliver(hub, 7, 2, batch)
        assert "matcher is" in deliver(hub, 7, 2, standing(2), matcher="0123456789abcdef")
        assert "goes back" in deliver(hub, 7, 2, standing(1))
        assert "not its own" in deliver(hub, 7, 2, standing(2), worker="other")
        assert "not its own" in deliver(hub, 8, 1, standing(2), None)
        with pytest.raises(PermissionError, match="'vault'"):
            deliver(hub, 8, 1, standing(2), Connection("vault", "", 0))
        assert "cannot name" in deliver(hub, 8, 1, standing(2), Connection("../x", "", 0))
        assert deliver(hub, 7, 2, standing(2, final=True)) is None
        assert "has ended" in deliver(hub, 7, 3, standing(3))
        assert hub.gallery.cameras() == ["gate"]
    assert frames_by_track(site) == {1: list(range(1, 21))}


def test_the_tracks_of_a_silent_worker_end_and_can_go_on(
    site, hub_of, deliver, standing, monkeypatch
):
    monkeypatch.setattr("pipeline.hub.hub.IDLE_SECONDS", -1)
    with hub_of() as hub:
        deliver(hub, 7, 1, standing(1))
        hub.catch_up()
        assert hub.gallery.database.execute("SELECT ended FROM tracks").fetchall() == [(1,)]
        deliver(hub, 7, 2, standing(2))
    assert frames_by_track(site) == {1: list(range(1, 21))}


def test_retention_removes_old_connections_that_hold_nothing(site, hub_of, deliver, standing):
    site.settings_file.write_text("[gallery]\nretention_days = 30")
    recent, nobody = Connection("gate", "rtsp://gate", time.time()), {}
    with hub_of() as hub:
        deliver(hub, 1, 1, standing(1, nobody, final=True))
        deliver(hub, 2, 1, standing(1, final=True))
        deliver(hub, 3, 1, standing(1, nobody))  # still open
        deliver(hub, 4, 1, standing(1, nobody, final=True), recent)
        deliver(hub, 5, 1, standing(1, nobody, final=True), recent)
        deliver(hub, 6, 1, standing(1, nobody, final=True), replace(GATE, camera="yard"))
        expire(hub.gallery, site.settings, site)
        for table in ("recordings", "streams"):
            kept = hub.gallery.database.execute(f"SELECT id FROM {table} ORDER BY id")
            assert [key for (key,) in kept] == [2, 3, 4, 5, 6]
        assert deliver(hub, 3, 2, standing(2, final=True)) is None
