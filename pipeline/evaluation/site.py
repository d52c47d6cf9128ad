"""`retrace evaluate` as a Python call."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.evaluation.detection import DetectionScore, score_detection
from pipeline.evaluation.frames import ComparedFrame, compare_frames
from pipeline.evaluation.ranking import PersistenceScore, RankingScore, score_ranking
from pipeline.evaluation.tracking import (
    INSTALL_TRACKEVAL,
    TrackingScore,
    has_trackeval,
    score_tracking,
)
from pipeline.mot.exporting import camera_rows
from pipeline.mot.truth import TrackTruth, Truth, match_tracks, processed_frames, read_truth
from pipeline.people.linker import link_remaining
from pipeline.progress import Progress, no_progress
from pipeline.searching.searcher import Searcher
from pipeline.site import Site
from pipeline.store import TrackFilter
from pipeline.store.footage import read_footage, tracks_with_crops

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrackKinds:
    """The ids of a camera's tracks, each under one heading.

    Attributes:
        clean: On one person for over half of their frames, and on nobody else for long.
        mixed: On two people or more, each for a second or for a quarter of the track.
        loose: Near someone, but seldom overlapping them by half.
        false: On nobody whom the truth has.
    """

    clean: list[int]
    mixed: list[int]
    loose: list[int]
    false: list[int]


@dataclass(frozen=True)
class CameraScore:
    """`people` are those in the truth, and `missed` the ids of those whom no track held."""

    camera: str
    frames: int
    people: int
    missed: list[int]
    tracks: TrackKinds
    detection: DetectionScore
    tracking: TrackingScore | None


@dataclass(frozen=True)
class Evaluation:
    """Tracking scores are None without TrackEval, and search scores if nobody is in two cameras.

    Attributes:
        across_cameras: All cameras as one sequence, with people as the ids.
        search: With all the other cameras' tracks as the gallery.
        search_among_people: With only the tracks that match a true person, for truth with gaps.
    """

    cameras: list[CameraScore]
    across_cameras: TrackingScore | None
    search: RankingScore | None
    search_among_people: RankingScore | None
    persistence: list[PersistenceScore]


def evaluate(
    site: str | os.PathLike[str], truth: Truth, progress: Progress = no_progress
) -> Evaluation:
    """Score the cameras that have truth, on the footage that the site has processed.

    Example::

        scores = evaluate("site", {"gate": "gate-truth.txt", "hall": "hall-truth.txt"})
        print(scores.across_cameras.idf1, scores.search.rank1)
    """
    if not truth:
        raise ValueError("There is nothing to score against. Give truth as CAMERA=FILE.")
    opened = Site(site)
    matcher = Searcher(opened).matcher
    link_remaining(opened)
    with opened.reading() as gallery:
        rows = read_truth(gallery, truth)
        if not has_trackeval():
            log.warning("HOTA, IDF1 and MOTA are left out. For them, run: %s", INSTALL_TRACKEVAL)
        matched, tracks = match_tracks(gallery, rows), gallery.tracks(TrackFilter(list(rows)))
        cameras: list[CameraScore] = []
        all_frames: list[ComparedFrame] = []
        for camera in rows:
            progress(len(cameras), len(rows) + 1)
            true, frame_count = processed_frames(gallery, camera, rows[camera])
            if not true[:, 6].any():
                raise ValueError(
                    f"The truth of camera {camera} has no box to find in the footage that the "
                    "site holds. Check the file, or leave that camera out."
                )
            by_track, by_person = (
                compare_frames(true, np.vstack([true[:0], *camera_rows(gallery, camera, ids)]))
                for ids in ("track", "person")
            )
            own = {track.id: matched[track.id] for track in tracks if track.camera == camera}
            cameras.append(_score_camera(camera, by_track, frame_count, own))
            all_frames += by_person
        progress(len(rows), len(rows) + 1)
        people = {id: one.person for id, one in matched.items() if one.person is not None}
        described = tracks_with_crops(gallery)
        footage = [one for one in read_footage(gallery) if one.camera in rows]
        searchable = [one for one in tracks if one.id in described]
        ranking = score_ranking(gallery, matcher, searchable, people, footage)
    return Evaluation(cameras, score_tracking(all_frames) if has_trackeval() else None, *ranking)


def _score_camera(
    camera: str, frames: Sequence[ComparedFrame], frame_count: int, tracks: Mapping[int, TrackTruth]
) -> CameraScore:
    people = {int(person) for frame in frames for person in frame.true_ids}
    kinds = TrackKinds([], [], [], [])
    for track, truth in tracks.items():
        if truth.is_mixed:
            kinds.mixed.append(track)
        elif truth.person is not None:
            kinds.clean.append(track)
        else:
            (kinds.false if truth.is_false else kinds.loose).append(track)
    return CameraScore(
        camera,
        frame_count,
        len(people),
        sorted(people.difference(*(truth.held for truth in tracks.values()))),
        kinds,
        score_detection(frames, frame_count),
        score_tracking(frames) if has_trackeval() else None,
    )
