"""Scoring a site's search against MOTChallenge truth."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from detection.boxes import iou
from pipeline.exporting import camera_rows
from pipeline.mot_frames import rows_by_frame
from pipeline.searching import search
from pipeline.site import Site
from tracking.assignment import assign

MATCH_IOU = 0.5


@dataclass(frozen=True)
class SearchScore:
    """Of the `probes` whose person another camera saw, how many found them `first` there."""

    probes: int
    first: int


def true_people(site: Site, truth: Mapping[str, np.ndarray]) -> dict[int, int]:
    """The true id of each track that lies on one person for over half of its frames.

    `truth` gives each camera's rows, with ids that mean the same person in all of them.
    """
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    lengths: Counter[int] = Counter()
    with site.reading() as gallery:
        for camera, true_rows in truth.items():
            true_frames = rows_by_frame(true_rows)
            for recording in camera_rows(gallery, camera):
                for frame, rows in rows_by_frame(recording).items():
                    lengths.update(rows[:, 1].astype(int).tolist())
                    true = true_frames.get(frame, rows[:0])
                    for row, column in assign(iou(rows[:, 2:6], true[:, 2:6]) - MATCH_IOU):
                        votes[int(rows[row, 1])][int(true[column, 1])] += 1
    leaders = {track: counts.most_common(1)[0] for track, counts in sorted(votes.items())}
    return {track: person for track, (person, n) in leaders.items() if 2 * n > lengths[track]}


def score_search(site: Site, people: Mapping[int, int]) -> SearchScore:
    """Search the other cameras with each track of `true_people`. Any other track is a miss."""
    camera_of = {track.id: track.camera for track in site.tracks()}
    probes = first = 0
    for probe, person in people.items():
        others = sorted(set(camera_of.values()) - {camera_of[probe]})
        if any(camera_of[track] in others for track in people if people[track] == person):
            (best,) = search(site, track=probe, cameras=others, top=1)
            probes, first = probes + 1, first + (people.get(best.track.id) == person)
    return SearchScore(probes, first)
