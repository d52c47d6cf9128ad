"""What a dataset holds, in numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pipeline.datasets.identities import SOURCES
from pipeline.datasets.images import FALSE_DETECTION, NO_LABEL, PAIRED, UNPAIRED, Images
from pipeline.datasets.layout import GALLERY, PROBE, TRAIN, Layout
from pipeline.store import GalleryReader
from pipeline.store.footage import Footage, track_states
from pipeline.store.track import WALL_CLOCK

HOUR = 3600
PERCENTILES = (5, 50, 95)


@dataclass(frozen=True)
class CameraStatistics:
    """`heights` and `widths` are the `PERCENTILES` of its people's boxes, in the frame's pixels."""

    name: str
    number: int
    images: int
    heights: list[int]
    widths: list[int]


@dataclass(frozen=True)
class Crowd:
    """One camera in one hour: of the day in UTC, or of the recording where its start is unknown."""

    camera: str
    hour: str
    minutes: float
    tracks: int
    mean_in_view: float
    most_in_view: int


@dataclass(frozen=True)
class Statistics:
    """`people` are the labelled ones. `distractors` counts images, and `labels` them by source."""

    people: int
    paired_people: int
    training_people: int
    images: int
    images_per_person: float
    false_detections: int
    distractors: int
    unlabelled: int
    left_out: int
    probes: int
    gallery: int
    tracks: int
    tracklets: int
    clips: int
    labels: dict[str, int]
    cameras: list[CameraStatistics]
    crowds: list[Crowd]


def measure(gallery: GalleryReader, images: Images, layout: Layout) -> Statistics:
    rows, kinds = images.rows, images.rows["kind"]
    known = np.isin(kinds, (PAIRED, UNPAIRED))
    people = len(np.unique(rows["identity"][known]))
    sources = np.bincount(rows["source"], minlength=len(SOURCES)).tolist()
    return Statistics(
        people=people,
        paired_people=len(np.unique(rows["identity"][kinds == PAIRED])),
        training_people=len(np.unique(layout.people[layout.roles == TRAIN])),
        images=len(rows),
        images_per_person=round(int(known.sum()) / people, 2),
        false_detections=int(np.sum(kinds == FALSE_DETECTION)),
        distractors=int(np.sum(kinds != PAIRED)),
        unlabelled=int(np.sum(kinds == NO_LABEL)),
        left_out=images.left_out,
        probes=int(np.sum(layout.roles == PROBE)),
        gallery=int(np.sum(layout.roles == GALLERY)),
        tracks=len(np.unique(rows["track"])),
        tracklets=len(np.unique(rows["tracklet"])),
        clips=len(np.unique(rows["clip"])),
        labels={source: count for source, count in zip(SOURCES, sources, strict=True) if count},
        cameras=[_camera(images, at, int(number)) for at, number in enumerate(layout.cameras)],
        crowds=[crowd for camera in images.cameras for crowd in _crowds(gallery, images, camera)],
    )


def _camera(images: Images, camera: int, number: int) -> CameraStatistics:
    here = images.rows["camera"] == camera
    sizes = images.rows["box"][here & (images.rows["kind"] != FALSE_DETECTION), 2:]
    widths, heights = (
        np.percentile(sizes, PERCENTILES, axis=0).T.round().astype(int).tolist()
        if len(sizes)
        else ([], [])
    )
    return CameraStatistics(images.cameras[camera], number, int(here.sum()), heights, widths)


def _crowds(gallery: GalleryReader, images: Images, camera: str) -> Iterator[Crowd]:
    kinds, all_tracks = images.rows["kind"], images.rows["track"]
    false, known = (
        set(all_tracks[of].tolist()) for of in (kinds == FALSE_DETECTION, kinds <= UNPAIRED)
    )
    filmed, present = defaultdict[str, float](float), defaultdict[str, float](float)
    arrivals, most = Counter[str](), Counter[str]()
    for footage in (one for one in images.footage if one.camera == camera):
        spans = [
            (start, end)
            for track, start, end, _, hidden in track_states(gallery, footage.id)
            if track in known or not (hidden or track in false)
        ]
        starts, ends = np.sort(np.reshape(spans, (-1, 2)), axis=0).T
        for hour, since, until in _hours(footage):
            arriving = starts[(since <= starts) & (starts < until)]
            moments = np.r_[since, arriving]
            in_view = np.searchsorted(starts, moments, "right") - np.searchsorted(ends, moments)
            filmed[hour] += until - since
            present[hour] += float(np.sum(ends.clip(since, until) - starts.clip(since, until)))
            arrivals[hour] += len(arriving)
            most[hour] = max(most[hour], int(in_view.max()))
    for hour, seconds in sorted(filmed.items()):
        mean = round(present[hour] / seconds, 2)
        yield Crowd(camera, hour, round(seconds / 60, 1), arrivals[hour], mean, most[hour])


def _hours(footage: Footage) -> Iterator[tuple[str, float, float]]:
    """The name of each hour that it touches, and from when to when, in the recording's seconds."""
    first, last = ((footage.origin + time) / HOUR for time in (footage.since, footage.until))
    for hour in range(math.floor(first), math.ceil(last)):
        since = max(hour * HOUR - footage.origin, footage.since)
        until = min((hour + 1) * HOUR - footage.origin, footage.until)
        if until > since:
            dated = footage.timeline == WALL_CLOCK
            yield f"{hour % 24:02}:00 UTC" if dated else f"{hour:02}:00 in", since, until
