"""What goes wrong with real cameras, against a real RTSP server."""

import signal
import time
import traceback
from urllib.parse import quote

import pytest

from pipeline.live import feed, load
from pipeline.settings import CameraSettings
from pipeline.video.connection import Connection

PASSWORD = "p@ss#w/rd%"


def test_a_slow_detector_runs_less_often_and_a_slower_one_costs_counted_frames(
    rtsp, small_video, follow, until
):
    server = rtsp()
    server.publish(small_video, ["gate"])
    worker = follow(gate=server.url("gate"))
    worker.detector.seconds = 0.25  # five runs a second are due
    until(lambda: worker["gate"].skipped_detections)
    assert worker["gate"].dropped == 0
    assert worker["gate"].state == "overloaded"

    worker.detector.seconds = 1.7
    until(lambda: worker["gate"].dropped)
    worker.detector.seconds = 0
    late = until(lambda: worker["gate"].late)
    until(lambda: worker.reports[-1].cameras[0].last_frame_at > time.time() - load.FULL_RATE_UNTIL)
    worker.stop()
    health, last = worker["gate"], worker.batches[-1][-1]
    assert late < health.frames
    assert health.frames + health.dropped == last.frame  # each frame is counted once
    assert last.frame == pytest.approx(15 * last.time, rel=0.15)


def test_lag_stays_bounded_under_a_detector_of_200_ms(rtsp, small_video, follow, until):
    server = rtsp()
    names = ["a", "b", "c"]
    server.publish(small_video, names)
    worker = follow(**{name: server.url(name) for name in names})
    worker.detector.seconds = 0.2  # three seconds of work each second
    until(lambda: all(worker[name].frames + worker[name].dropped > 45 for name in names))
    assert all(worker[name].detections and worker[name].skipped_detections for name in names)
    lags = [health.lag for report in worker.reports for health in report.cameras]
    assert 0.2 <= max(lags) < load.STOP_DECODING_FROM


def test_one_camera_dies_and_the_other_carries_on(rtsp, small_video, follow, until):
    server = rtsp()
    server.publish(small_video, ["lobby"])
    doomed = server.publish(small_video, ["gate"])
    worker = follow(gate=server.url("gate"), lobby=server.url("lobby"))
    until(lambda: worker["gate"].frames and worker["lobby"].frames)
    doomed.kill()
    until(lambda: worker["gate"].state == "down")
    frames = worker["lobby"].frames
    until(lambda: worker["lobby"].frames > frames + 10)
    assert worker["lobby"].reconnects == 0
    sent = zip(worker.recordings, worker.batches, strict=True)
    ended = {recording.camera: batches[-1].final for recording, batches in sent}
    assert ended == {"gate": True, "lobby": False}


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_silent_server_is_named_and_tried_again(scheme, tcp_server, follow, until):
    calls = []
    port = tcp_server(lambda connection, done: (calls.append(connection), done.wait()))
    worker = follow({"timeout": 0.3}, gate=f"{scheme}://127.0.0.1:{port}/gate")
    until(lambda: len(calls) >= 2 and worker["gate"].state == "down")
    assert worker["gate"].error == "The camera did not answer in 0.3 s."


def test_a_stall_in_mid_stream_is_named_and_recovered_from(rtsp, small_video, follow, until):
    server = rtsp()
    publisher = server.publish(small_video, ["gate"])
    worker = follow({"timeout": 1}, gate=server.url("gate"))
    until(lambda: worker["gate"].state == "running")
    publisher.send_signal(signal.SIGSTOP)
    until(lambda: worker["gate"].error == "The camera stalled: it sent no picture in 1 s.")
    publisher.kill()
    server.publish(small_video, ["gate"])
    until(lambda: worker["gate"].reconnects)


def test_twenty_small_streams_each_keep_their_rate(rtsp, small_video, follow, until):
    server, names = rtsp(), [f"camera{number}" for number in range(20)]
    server.publish(small_video, names)
    nobody = {"masks": [[(0, 0), (1, 1)]]}  # twenty people would overload a busy machine
    worker = follow(nobody, **{name: server.url(name) for name in names})
    until(lambda: all(health.frames > 30 for health in worker.monitor.health()))
    worker.stop()
    assert sorted(recording.camera for recording in worker.recordings) == sorted(names)
    for recording, batches in zip(worker.recordings, worker.batches, strict=True):
        assert worker[recording.camera].frames == pytest.approx(15 * batches[-1].time, rel=0.15)


@pytest.mark.parametrize("way", ["typed", "escaped", "environment", "file"])
def test_an_awkward_password_connects(way, rtsp, small_video, follow, until, tmp_path, monkeypatch):
    server = rtsp(viewer=("admin", PASSWORD))
    server.publish(small_video, ["gate"])
    monkeypatch.setenv("GATE_PASSWORD", PASSWORD)
    (tmp_path / "password").write_text(PASSWORD + "\n")
    login = {
        "typed": f"admin:{PASSWORD}",
        "escaped": f"admin:{quote(PASSWORD, safe='')}",
        "environment": "admin:${GATE_PASSWORD}",
        "file": "admin",
    }[way]
    table = {"password_file": str(tmp_path / "password")} if way == "file" else {}
    worker = follow(table, gate=server.url("gate").replace("//", f"//{login}@"))
    until(lambda: worker.recordings)
    assert worker.recordings[0].source == server.url("gate")


def test_no_error_holds_the_password_even_as_its_cause(rtsp, tcp_server):
    server = rtsp(viewer=("admin", "another"))
    garbage = tcp_server(lambda connection, done: connection.sendall(b"hello\r\n\r\n"))
    hidden = "hunter" + "2"  # a traceback quotes source lines
    for place, reason in [
        (f"rtsp://admin:{hidden}@127.0.0.1:{server.port}/gate", "refused the login"),
        (f"rtsp://admin:{hidden}@127.0.0.1:{garbage}/gate", "."),
        (f"http://127.0.0.1:{garbage}/video?pwd={hidden}", "."),
    ]:
        with pytest.raises(OSError, match=reason) as raised:
            Connection(place, CameraSettings(timeout=5))
        assert raised.value.__context__ is None
        assert hidden not in "".join(traceback.format_exception(raised.value))


def test_pauses_between_tries_grow_to_a_limit():
    pauses = feed.pauses()
    first, *_, last = (next(pauses) for _ in range(50))
    assert first <= 0.5
    assert 12 <= last <= 15
