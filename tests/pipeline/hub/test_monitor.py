import socket

import pytest
from msgspec import msgpack
from prometheus_client.parser import text_string_to_metric_families

from pipeline import Recording, Settings
from pipeline.health.prometheus import metrics_text
from pipeline.hub import monitor
from pipeline.hub.monitor import Monitor
from pipeline.live import meter
from pipeline.transport.messages import Batch
from pipeline.transport.reports import CameraHealth, Report


def report(worker="first", camera="gate", **health):
    return msgpack.encode(Report(worker, [CameraHealth(camera, **health)], []))


def test_counts_go_on_across_a_workers_restart():
    hub = Monitor(Settings())
    for worker, frames in [("first", 5), ("first", 10), ("second", 1), ("second", 3)]:
        hub.receive(report(worker, frames=frames))
    assert [(health.frames, health.restarts) for health in hub.health()] == [(13, 1)]


def test_a_worker_that_stops_reporting_leaves_its_cameras_silent(monkeypatch):
    hub = Monitor(Settings(), [Recording("file", "a.mp4")])
    hub.receive(report(state="running", rate=30.0))
    hub.stored("file", Batch(25, 1.0, [], final=True))
    monkeypatch.setattr(monitor, "SILENT_AFTER", -1)
    file, gate = hub.health()
    assert (file.state, file.frames, gate.state, gate.rate) == ("finished", 25, "silent", 0)


def test_an_outage_is_logged_once(caplog):
    hub = Monitor(Settings())
    for state in ("running", "down", "down", "down", "running", "running"):
        hub.receive(report(state=state, source="webcam", error="Gone."))
    assert caplog.messages == [
        "Camera gate (webcam) is down. Gone. Retrying.",
        "Camera gate is up.",
    ]


@pytest.mark.parametrize(
    "payload",
    [b"", report(state="odd"), report(frames=-1), report(lag=float("nan")), report(camera="other")],
)
def test_bad_reports_are_refused_and_change_nothing(payload):
    hub = Monitor(Settings())
    with pytest.raises(ValueError, match=r"truncated|Invalid|Expected|not its camera"):
        hub.receive(payload, lambda camera: camera == "gate")
    assert hub.health() == []


def test_any_camera_name_survives_as_a_label():
    name = 'Tor "Süd" \\ {1}'
    families = text_string_to_metric_families(metrics_text([CameraHealth(name, dropped=7)]))
    [dropped] = next(one for one in families if one.name == "retrace_camera_dropped_frames").samples
    assert (dropped.labels, dropped.value) == ({"camera": name}, 7)


def test_a_metrics_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = Settings(metrics={"port": taken.getsockname()[1]})
        with pytest.raises(OSError, match=r"Change \[metrics\]"), Monitor(settings):
            pass


def test_rates_cover_the_last_seconds_and_a_hung_reader_shows_as_down(monkeypatch):
    now = 0.0
    monkeypatch.setattr(meter.time, "monotonic", lambda: now)
    gate = meter.Meter("gate", "webcam", timeout=10)
    gate.health.state = "running"
    for now in range(1, 21):
        for _ in range(30 if now <= 10 else 12):
            gate.processed(lag=1.5 if now == 3 else 0.1)
        health = gate.read()
    assert (health.rate, health.lag, health.frames, health.late) == (12, 0.1, 420, 30)
    now = 40
    assert gate.read().state == "down"
