"""Placing recordings in time, and sampling the same intervals from every camera."""

import logging
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import reduce
from itertools import pairwise

from pipeline.runs.recordings import Recording

log = logging.getLogger(__name__)

DEFAULT_CLIP_SECONDS = 300.0  # as in the Airport dataset
MAX_CLIPS = 10_000
_SEAM = 1.0  # seconds; files this close together are one stretch of footage

type Interval = tuple[float, float]


def with_start_times(recordings: Sequence[Recording]) -> list[Recording]:
    """Files given together, with their `started_at` read from their metadata where it is unset.

    The metadata is used for all of them or for none, so that a stray date in one file does not
    part it from cameras that started with it.
    """
    dated = [replace(one, started_at=one.start_time()) for one in recordings]
    read = [new for new, old in zip(dated, recordings, strict=True) if new != old]
    if read and (doubt := _doubt(read, dated)):
        log.warning(
            f"{doubt}, so the files' start times are not used and the cameras are taken to start "
            "together. If they did not, set each camera's start."
        )
        return list(recordings)
    if len({one.camera for one in read}) > 1 and len({one.started_at for one in read}) > 1:
        starts: dict[str, float] = {}
        for one in read:
            starts[one.camera] = min(one.started_at or 0, starts.get(one.camera, math.inf))
        listed = ", ".join(
            f"{name} {datetime.fromtimestamp(at):%F %T}" for name, at in starts.items()
        )
        log.warning(f"Start times from the files: {listed}. If they are wrong, give --start.")
    return dated


def sample_clips(
    recordings: Sequence[Recording],
    count: int,
    seconds: float = DEFAULT_CLIP_SECONDS,
    seed: int = 0,
) -> list[Recording]:
    """Cut `count` clips, at the same moments in every camera, out of whole recordings.

    The clips never overlap, and fall at random in the time that all cameras recorded. Without
    start times the cameras start together, and a camera's files follow one another. A clip that
    crosses from one file into the next is two recordings.

    Example::

        whole = [Recording.parse(path) for path in ("gate.mp4", "hall.mp4")]
        pipeline.run(sample_clips(whole, count=40, seconds=300), "site")
    """
    if not (1 <= count <= MAX_CLIPS and 0 < seconds < math.inf):
        raise ValueError(
            f"Cannot take {count} clips of {seconds:g} s. "
            f"Ask for 1 to {MAX_CLIPS} clips of a positive length."
        )
    placed = _placed(recordings)
    by_camera: dict[str, list[Interval]] = defaultdict(list)
    for recording, span in placed:
        by_camera[recording.camera.casefold()].append(span)
    shared = reduce(_overlap, map(stretches, by_camera.values())) if placed else []
    clips = []
    for start in _draw_starts(shared, count, seconds, random.Random(seed)):
        for recording, (begins, ends) in placed:
            since, until = max(start, begins), min(start + seconds, ends)
            if (duration := round(until - since, 3)) > 0:
                clips.append(replace(recording, offset=round(since - begins, 3), duration=duration))
    return clips


def _doubt(read: list[Recording], dated: list[Recording]) -> str | None:
    """Why the times that were `read` from metadata are not to be believed, if they are not."""
    if undated := [one for one in dated if one.started_at is None]:
        return f"{read[0].source} states a start time but {undated[0].source} does not"
    for one, following in pairwise(sorted(read, key=lambda one: (one.camera, one.started_at))):
        apart = (following.started_at or 0) - (one.started_at or 0)
        if one.camera == following.camera and apart < one.source_seconds() / 2:
            return f"{one.source} and {following.source} claim the same time in one camera"
    return None


def _placed(recordings: Sequence[Recording]) -> list[tuple[Recording, Interval]]:
    undated = [one for one in recordings if one.started_at is None]
    if 0 < len(undated) < len(recordings):
        raise ValueError(
            f"{undated[0].source} has no start time but other recordings do, so no clip can be "
            "the same interval in all of them. Give every camera a start, or none."
        )
    reached: dict[str, float] = defaultdict(float)
    placed = []
    for recording in recordings:
        camera = recording.camera.casefold()
        begins = reached[camera] if recording.started_at is None else recording.started_at
        reached[camera] = begins + recording.source_seconds()
        if undated:
            recording = replace(recording, follows=begins)
        placed.append((recording, (begins, reached[camera])))
    return placed


def stretches(spans: Iterable[Interval]) -> list[Interval]:
    """The unbroken intervals that some spans of footage cover, in order."""
    joined: list[Interval] = []
    for begins, ends in sorted(spans):
        if joined and begins <= joined[-1][1] + _SEAM:
            joined[-1] = joined[-1][0], max(joined[-1][1], ends)
        else:
            joined.append((begins, ends))
    return joined


def _overlap(some: list[Interval], others: list[Interval]) -> list[Interval]:
    common = ((max(a[0], b[0]), min(a[1], b[1])) for a in some for b in others)
    return [(begins, ends) for begins, ends in common if begins < ends]


def _draw_starts(
    shared: list[Interval], count: int, seconds: float, draw: random.Random
) -> list[float]:
    room = [int((ends - begins + 1e-3) / seconds) for begins, ends in shared]
    if sum(room) < count:
        raise ValueError(
            f"The cameras recorded {sum(ends - begins for begins, ends in shared):.0f} s together, "
            f"which holds {sum(room)} clips of {seconds:g} s, not {count}. "
            "Ask for fewer or shorter clips, or check the start times."
        )
    chosen = draw.sample(range(len(shared)), count, counts=room)
    starts = []
    for place, (begins, ends) in enumerate(shared):
        clips = chosen.count(place)
        # Sorted draws share out the time that the clips leave over as the gaps between them.
        spare = max(ends - begins - clips * seconds, 0)
        gaps = sorted(math.floor(draw.random() * spare) for _ in range(clips))
        starts += [begins + gap + earlier * seconds for earlier, gap in enumerate(gaps)]
    return starts
