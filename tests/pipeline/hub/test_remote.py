"""`retrace worker` and Dask, with real video."""

import socket
import sqlite3
import threading
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import pytest
from distributed import LocalCluster
from msgspec import msgpack

from deploy.measure.kills.truth import Witness, score_visits
from pipeline import run
from pipeline.crew import dask_worker, worker
from pipeline.keys import read_key, tcp_address
from pipeline.relay.running import run_worker
from pipeline.transport.briefing import make_briefing
from pipeline.transport.line import local_line, open_line
from pipeline.transport.protocol import Delivery, Footage, Offer
from pipeline.transport.sender import fill_parcel
from pipeline.transport.spool import open_spool
from reid import Matcher


@pytest.fixture
def silent_camera():
    """It keeps a worker running, and gives it nothing to send."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"rtsp://127.0.0.1:{server.getsockname()[1]}/silent"


def test_a_file_read_elsewhere_is_stored_once(site, address, key, listening, walk, tmp_path):
    with listening() as hub:
        results = [run_worker(address, key, [walk.video], spool=tmp_path / "spool") for _ in "12"]
    assert [(one.delivered > 0, one.waiting) for one in results] == [(True, 0), (False, 0)]
    assert [(one.camera, one.frames) for one in hub.result().cameras] == [("walk", walk.frames)]
    assert score_visits(site.folder, "walk", walk.truth) == (0, 0)
    assert site.tracks()[0].source == f"annex:{walk.video}"


def test_a_file_that_grew_replaces_its_start(site, address, key, listening, walk, tmp_path):
    growing = tmp_path / "walk.mp4"
    growing.write_bytes(walk.video.read_bytes())
    with listening():
        for _ in range(2):
            run_worker(address, key, [growing], spool=tmp_path / "spool")
            growing.write_bytes(growing.read_bytes() + b"\0\0\0\x08free")
    assert [track.id for track in site.tracks()] == [4, 5, 6]


def test_a_file_may_grow_while_its_start_is_half_sent(
    site, address, key, listening, until, matcher, standing
):
    def ask(request):
        line.request(request)
        return until(line.receive)[0]

    short, long = "1:" + "a" * 64, "2:" + "b" * 64
    with listening(), open_line(tcp_address(address), read_key(key)) as line:
        line.edition = make_briefing(site, site.settings).edition
        for stream, signature, before in (1, short, None), (2, long, short):
            ask(Offer([Footage(stream, "gate", "/gate.mp4", signature, 9, None, before)]))
            delivery = Delivery(stream, 1, matcher.fingerprint, standing(stream))
            assert not ask(fill_parcel([msgpack.encode(delivery)])).refusals
    assert [track.end for track in site.tracks()] == [2]


def test_the_spool_leaves_room_on_its_disk_and_drains_though_that_is_full(tmp_path, monkeypatch):
    class Cramped(sqlite3.Connection):
        def executemany(self, *arguments):
            if not disk.free:
                error = sqlite3.OperationalError("database or disk is full")
                error.sqlite_errorcode = sqlite3.SQLITE_FULL
                raise error
            return super().executemany(*arguments)

    disk = SimpleNamespace(free=10**9)
    monkeypatch.setattr("shutil.disk_usage", lambda folder: disk)
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Cramped))
    with open_spool(tmp_path, 10**9) as spool:
        assert spool.append([b"one", b"two", b"three"]) and not spool.full
        disk.free = 0
        assert spool.full and not spool.append([b"four"])
        spool.drop_oldest(1)
        assert list(spool.oldest()) == [b"two", b"three"]
        disk.free = 10**9
        spool.drop_oldest(1)
    with open_spool(tmp_path, 10**9) as spool:
        assert list(spool.oldest()) == [b"three"]


def test_the_spool_keeps_to_its_bound_and_outlasts_the_worker_and_the_matcher(
    site, address, key, listening, background, until, matcher, tmp_path, caplog, silent_camera
):
    spool = tmp_path / "spool"
    spool.mkdir()
    with listening():  # the first start needs the hub, for its briefing
        run_worker(address, key, spool=spool)
    with ExitStack() as stack:
        worker = stack.enter_context(
            background(run_worker, address, key, [silent_camera], spool=spool, spool_megabytes=0.05)
        )
        witness = Witness("gate", stack.enter_context(local_line(spool)), matcher)
        until(lambda: witness.speak() or "spool or its disk is full" in caplog.text)
        assert sum(file.stat().st_size for file in spool.glob("spool.sqlite*")) < 400_000
        with pytest.raises(OSError, match="Another worker"):
            run_worker(address, key, spool=spool)
    assert worker.result().waiting >= witness.acknowledged > 0
    site.use_matcher(other := Matcher("whos", "l2"))
    with listening():
        assert run_worker(address, key, spool=spool).delivered == worker.result().waiting
    assert witness.score(site.folder) == (set(), 0)
    with site.reading() as gallery:
        assert gallery.crop_vectors(1) == pytest.approx(other.describe(gallery.crops(1)))
    with open_spool(spool, 1) as emptied:
        assert len(emptied) == 0
    assert b"JFIF" not in (spool / "spool.sqlite").read_bytes()


def local_cluster(threads):
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    return LocalCluster(n_workers=1, threads_per_worker=threads, processes=False, **options)


def test_a_dask_task_that_hangs_is_replaced(site, walk, monkeypatch, caplog):
    def hang_once(job):
        monkeypatch.undo()
        released.wait(120)

    released = threading.Event()
    monkeypatch.setattr(worker, "load_matcher", hang_once)
    monkeypatch.setattr(dask_worker, "LONG_PATIENCE", 1)
    with local_cluster(threads=1) as cluster:
        try:
            result = run([walk.video], site, scheduler=cluster.scheduler_address)
        finally:
            released.set()
    assert "hung" in caplog.text
    assert result.frames == walk.frames


def test_an_archive_spreads_over_dask(site, walk, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(walk.video.read_bytes() + b"0")
    sources = [f"a={walk.video}", f"b={walk.video}", tmp_path / "bad.mp4"]
    with local_cluster(threads=2) as cluster:
        with pytest.raises(OSError, match=r"Gave up on \S+bad\.mp4"):
            run(
                sources,
                site,
                scheduler=cluster.scheduler_address,
                on_site=lambda _: (tmp_path / "bad.mp4").write_text("no longer video"),
            )
        with pytest.raises(ValueError, match="is live"):
            run(["rtsp://127.0.0.1/gate"], site, scheduler=cluster.scheduler_address)
    assert [score_visits(site.folder, camera, walk.truth) for camera in "ab"] == [(0, 0)] * 2
