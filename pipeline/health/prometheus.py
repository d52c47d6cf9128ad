"""Camera health in the form that Prometheus reads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import get_args

from prometheus_client import CollectorRegistry, generate_latest, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pipeline.transport.reports import CameraHealth, State

# The metric's name, then the field of CameraHealth and what it means.
GAUGES = {
    "frames_per_second": ("rate", "Frames processed each second."),
    "detections_per_second": ("detection_rate", "Detector runs each second."),
    "lag_seconds": ("lag", "The longest recent time from a frame's arrival to its being done."),
    "people": ("people", "People in view."),
    "last_frame_timestamp_seconds": ("last_frame_at", "When the last frame arrived."),
}
COUNTERS = {
    "frames": ("frames", "Frames processed."),
    "dropped_frames": ("dropped", "Frames that arrived and were not processed."),
    "late_frames": ("late", "Frames processed over a second after they arrived."),
    "detections": ("detections", "Detector runs."),
    "skipped_detections": ("skipped_detections", "Detector runs left out for lack of time."),
    "reconnects": ("reconnects", "Times that the camera came back after failing."),
    "worker_restarts": ("restarts", "Times that the camera's worker was replaced."),
}

type Health = Callable[[], list[CameraHealth]]


class _CameraCollector(Collector):
    def __init__(self, health: Health) -> None:
        self._health = health

    def collect(self) -> Iterator[Metric]:
        cameras = self._health()
        up = GaugeMetricFamily("retrace_camera_up", "1 while frames arrive.", labels=["camera"])
        states = GaugeMetricFamily(
            "retrace_camera_state", "1 for the camera's state.", labels=["camera", "state"]
        )
        for health in cameras:
            up.add_metric([health.camera], health.state in ("running", "overloaded"))
            for state in get_args(State):
                states.add_metric([health.camera, state], health.state == state)
        yield from (up, states)
        for kind, table in (GaugeMetricFamily, GAUGES), (CounterMetricFamily, COUNTERS):
            for name, (field, meaning) in table.items():
                family = kind(f"retrace_camera_{name}", meaning, labels=["camera"])
                for health in cameras:
                    if (value := getattr(health, field)) is not None:
                        family.add_metric([health.camera], value)
                yield family


def _registry(health: Health) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_CameraCollector(health))
    return registry


def metrics_text(cameras: list[CameraHealth]) -> str:
    return generate_latest(_registry(lambda: cameras)).decode()


@contextmanager
def serving_metrics(health: Health, host: str, port: int) -> Iterator[None]:
    try:
        server, thread = start_http_server(port, host, _registry(health))
    except OSError as error:
        raise OSError(
            f"Cannot serve metrics on {host}:{port}: {error.strerror}. "
            "Change [metrics] in site.toml."
        ) from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        thread.join()
