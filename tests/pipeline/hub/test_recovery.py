"""Signals, kills, crashes and a full disk, with real processes."""

import os
import resource
import signal
import socket
import subprocess
import sys
from concurrent.futures import Future
from itertools import pairwise

import pytest

from deploy.measure.kills.trial import kill_at_random
from deploy.measure.kills.truth import plain_sql, score_visits, stored_boxes
from pipeline import Recording, run
from pipeline.crew.crew import Crew, share_out
from pipeline.crew.job import Ending
from pipeline.health import camera_health
from pipeline.people import label_pair, labelled_identities
from pipeline.transport.protocol import Claim


def test_random_kills_lose_and_repeat_nothing(tmp_path):
    outcome = kill_at_random(tmp_path, count=5, seed=1, loops=4)
    assert sum(outcome.kills.values()) == 5
    assert outcome.visits >= 12 and outcome.acknowledged_batches > 0
    assert outcome.clean, outcome


def test_the_check_notices_a_lost_visit_and_a_repeated_box(site, walk):
    run([walk.video], site)
    with site.writing() as gallery:
        gallery.delete_tracks([1])
        gallery.database.execute("INSERT INTO paths SELECT NULL, tracklet, rows FROM paths LIMIT 1")
    lost, repeated = score_visits(site.folder, "walk", walk.truth)
    assert lost == 1 and repeated > 0


def test_a_signal_ends_open_tracks_and_the_next_run_keeps_ids_and_labels(site, long_walk):
    def label_and_interrupt(done, total):
        if len(site.tracks()) > 3:
            label_pair(site, 1, 4, same=True)
            os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(KeyboardInterrupt):
        run([long_walk.video], site, progress=label_and_interrupt)
    with plain_sql(site.folder) as database:
        assert database.execute("SELECT min(ended) FROM tracks").fetchone() == (1,)
        (frames,) = database.execute("SELECT frames FROM recordings").fetchone()
    before = stored_boxes(site.folder, "walk")
    assert run([long_walk.video], site).frames == long_walk.frames - frames > 0
    assert not before - stored_boxes(site.folder, "walk")
    assert score_visits(site.folder, "walk", long_walk.truth) == (0, 0)
    with site.reading() as gallery:
        identities = labelled_identities(gallery, ["user"])
    assert identities[1] == identities[4]


def test_a_full_disk_ends_the_run_with_one_message_and_a_whole_site(site, long_walk):
    def shrink_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    (site.folder / ".0123456789ab.zip").touch()  # as a kill while saving a matcher leaves
    command = [sys.executable, "-m", "deploy", "run", long_walk.video, "--site", site.folder]
    ended = subprocess.run(command, preexec_fn=shrink_disk, capture_output=True, text=True)
    assert ended.returncode == 1
    assert "its disk" in ended.stderr and "Traceback" not in ended.stderr
    assert 0 < run([long_walk.video], site).frames < long_walk.frames
    assert score_visits(site.folder, "walk", long_walk.truth) == (0, 0)
    assert {file.name for file in site.folder.glob(".*")} == {".lock"}


def test_a_live_worker_that_hangs_is_replaced(site, background, until, monkeypatch, caplog):
    def noting(*arguments, start=subprocess.Popen, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    started = []
    monkeypatch.setattr(subprocess, "Popen", noting)
    monkeypatch.setattr("pipeline.crew.process.LIVE_PATIENCE", 3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with background(run, [f"gate=rtsp://127.0.0.1:{closed.getsockname()[1]}/"], site):
            until(lambda: "is down" in caplog.text)
            started[-1].send_signal(signal.SIGSTOP)
            until(lambda: "gate: its worker hung for 3 s. Starting again" in caplog.text)
            until(lambda: camera_health(site)[0].restarts)


class Crashing:
    """A worker that finishes its files in order, until it meets `bad`."""

    def __init__(self, job, finished):
        for recording in job.recordings:
            if recording.camera == "bad":
                break
            finished.add(recording.camera)

    def ending(self):
        return Ending("its worker died")

    def kill(self):
        pass


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("pipeline.crew.crew.time", type("time", (), {"monotonic": lambda: now[0]}))
    return now


def test_a_file_that_always_crashes_is_given_up_and_the_rest_finish(clock):
    finished = set()

    def claim(files):
        claims = Future()
        claims.set_result([None if one.camera in finished else Claim(1, 0, 0) for one in files])
        return claims

    files = [Recording(name, f"/{name}.mp4") for name in ("a", "bad", "c", "d", "e")]
    crew = Crew([files], claim, lambda job: Crashing(job, finished))
    while not crew.done and clock[0] < 100:
        crew.tend()
        clock[0] += 0.1
    assert finished == {"a", "c", "d", "e"}
    assert crew.failures == ["/bad.mp4: its worker died, 4 times in a row"]


def test_a_live_camera_is_restarted_for_ever_at_growing_intervals(clock):
    starts = []
    camera = Recording("bad", "rtsp://gate")
    crew = Crew([[camera]], None, lambda job: starts.append(clock[0]) or Crashing(job, set()))
    while clock[0] < 130:
        crew.tend()
        clock[0] += 1 / 64
    pauses = [later - earlier for earlier, later in pairwise(starts)]
    assert pauses == pytest.approx([0.25, 0.5, 1, 2, 4, 8, 16, 30, 30, 30], abs=0.05)


def test_files_are_shared_evenly_and_never_with_cameras():
    files = {Recording(name, name): cost for name, cost in zip("abcd", (6, 4, 3, 1), strict=True)}
    shares = share_out(files | {Recording("gate", "rtsp://gate"): 1}, workers=2)
    assert sorted("".join(one.camera for one in share) for share in shares) == ["ad", "bc", "gate"]
