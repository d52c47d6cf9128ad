"""The whole system's speed on this machine, beside the speed of decoding alone."""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import cv2
import psutil

from benchmark.yardstick import decode_rate
from detection import AcfDetector
from pipeline.simulator import Scene, simulate_site
from pipeline.video import VideoWriter, open_source

DETECTOR_FRAMES = 300


@dataclass(frozen=True)
class Speeds:
    """Frames a second, except for the memory. `decode` is the yardstick D."""

    decode: float
    detect: float
    detect_from_100_px: float
    run: float
    run_megabytes: float
    empty_decode: float
    empty_run: float


def measure_speed(
    video: Path | None = None,
    cameras: int = 12,
    seconds: float = 70,
    announce: Callable[[str], None] = lambda step: None,
    empty: Path | None = None,
) -> Speeds:
    """Time decoding and detecting a clip on one core, and whole runs of it and of an empty scene.

    Both clips are simulated by default.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        video = video or next(iter(simulate_site(folder).videos.values()))
        announce("Detecting")
        default, from_100_px = (_detector_rate(video, AcfDetector(min_height=h)) for h in (55, 100))
        empty = empty or _simulate_empty_scene(video, folder / "nobody.mp4", min(seconds, 5))
        clips = {"busy": video, "empty": empty}
        for name, clip in clips.items():
            _loop(clip, folder / f"{name}.mkv", seconds)
        _time_run([str(video)], folder / "warm-up")  # so that nothing is left to compile

        def timed(name: str) -> tuple[float, float, float]:
            announce(f"Running {cameras} {name} cameras for {seconds:g} s each")
            sources = [f"camera{number}={folder / name}.mkv" for number in range(cameras)]
            return decode_rate(clips[name]), *_time_run(sources, folder / name)

        decode, run, megabytes = timed("busy")
        return Speeds(decode, default, from_100_px, run, megabytes, *timed("empty")[:2])


def memory_of(process: psutil.Process) -> int:
    """The resident bytes of a command and its workers together."""
    return sum(one.memory_info().rss for one in [process, *process.children()])


def _simulate_empty_scene(like: Path, out: Path, seconds: float) -> Path:
    with open_source(like) as source, VideoWriter(out, source.fps, source.size) as video:
        for frame in Scene([], size=source.size).frames(seconds, source.fps):
            video.write(frame.rgb())
    return out


def _detector_rate(video: Path, detector: AcfDetector) -> float:
    threads, spent, frames = cv2.getNumThreads(), 0.0, 0
    with open_source(video) as source:
        detector.warm_up()
        cv2.setNumThreads(1)
        for frame in islice(source, DETECTOR_FRAMES):
            rgb, started = frame.rgb(), time.perf_counter()
            detector.detect(rgb)
            spent, frames = spent + time.perf_counter() - started, frames + 1
        cv2.setNumThreads(threads)
    return frames / spent


def _loop(video: Path, out: Path, seconds: float) -> None:
    """Repeat a clip's packets, without encoding them again, for at least that long."""
    with av.open(video.absolute()) as source, av.open(out, "w") as target:
        stream = source.streams.video[0]
        copy = target.add_stream_from_template(stream)
        packets = [packet for packet in source.demux(stream) if packet.size]
        stamps: list[tuple] = [(p.pts, p.dts, p.duration) for p in packets]
        if any(None in stamp for stamp in stamps) or not stream.time_base:
            raise ValueError(f"{video} has no timestamps to loop by. Give an MP4 file.")
        length = sum(duration for _, _, duration in stamps)
        for lap in range(math.ceil(seconds / (length * stream.time_base))):
            for packet, (pts, dts, _) in zip(packets, stamps, strict=True):
                again = av.Packet(bytes(packet))
                again.pts, again.dts = pts + lap * length, dts + lap * length
                again.time_base, again.is_keyframe = stream.time_base, packet.is_keyframe
                again.stream = copy
                target.mux(again)


def _time_run(sources: list[str], site: Path) -> tuple[float, float]:
    """Frames a second, start-up included, and the peak megabytes of all its processes together."""
    command = [sys.executable, "-P", "-m", "deploy", "run", *sources, "--site", str(site), "--json"]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as hub:
        while hub.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, memory_of(hub))
            time.sleep(0.05)
        spent = time.perf_counter() - started
        if hub.returncode:
            raise OSError("The timed run failed; its message is above.")
        return json.load(hub.stdout)["frames"] / spent, peak / 1e6
