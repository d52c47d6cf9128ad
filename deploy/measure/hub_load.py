"""What many cameras cost the hub: `python -m deploy.measure.hub_load VIDEO --cameras 200`.

The video's start is processed once. Its batches are then sent at their own pace under many cameras'
names, so that one small machine can stand in for all the workers.
"""

import tempfile
import time
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer
from msgspec import msgpack

from deploy.measure.live_run import print_figures, running
from deploy.measure.rtsp_server import free_port
from deploy.terminal import JsonFlag
from pipeline.camera.camera import Camera
from pipeline.runs.recordings import Recording
from pipeline.site import Site
from pipeline.transport.line import local_line
from pipeline.transport.messages import Batch
from pipeline.transport.sender import Sender
from pipeline.video import open_source
from reid import Matcher

MOST_SECONDS = 30


def hub_load(video: Path, cameras: int = 200) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        site = Site.create(folder)
        with site.writing():
            matcher, settings = Matcher.load(site.matcher_file), site.settings
        with open_source(video) as source:
            camera = Camera(settings.detection.build_detector(), matcher, settings, live=True)
            batches = list(
                camera.batches(takewhile(lambda frame: frame.time < MOST_SECONDS, source))
            )
        listen = f"127.0.0.1:{free_port()}"  # so that the run waits for workers
        with running(site, "--listen", listen) as hub, local_line(site) as line:
            sender = Sender(line, matcher.fingerprint)
            _replay(sender, batches, ["first"], paced=False)  # the hub loads its kernels
            before = sum(hub.cpu_times()[:2])
            elapsed = _replay(sender, batches, [f"camera{one}" for one in range(cameras)])
            used, memory = sum(hub.cpu_times()[:2]) - before, hub.memory_info().rss
        tracks = len(site.tracks())
        stored = sum(file.stat().st_size for file in site.folder.glob("*.sqlite"))
    seconds = batches[-1].time
    return {
        "hub_cores": used / seconds,
        "seconds_behind_at_end": elapsed - seconds,
        "hub_memory_mb": memory / 1e6,
        "tracks_per_camera_minute": 60 * tracks / (cameras + 1) / seconds,
        "sent_kb_per_camera_second": len(msgpack.encode(batches)) / 1e3 / seconds,
        "stored_kb_per_track": stored / 1e3 / max(tracks, 1),
    }


def _replay(sender: Sender, batches: list[Batch], names: list[str], paced: bool = True) -> float:
    """The seconds until everything is acknowledged."""
    began = time.time()
    streams = [sender.begin(Recording(name, "webcam", started_at=began)) for name in names]
    for batch in batches:
        while sender.full or (paced and time.time() < began + batch.time):
            sender.pump(timeout=0.01)
        for stream in streams:
            sender.send(stream, batch)
    sender.flush()
    return time.time() - began


def main(
    video: Path, cameras: Annotated[int, typer.Option(min=1)] = 200, as_json: JsonFlag = False
) -> None:
    """Measure the hub's processor time, memory, network and disk for many copies of a camera."""
    print_figures(hub_load(video, cameras), as_json)


if __name__ == "__main__":
    typer.run(main)
