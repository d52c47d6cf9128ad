"""Wrong links and false alarms on sites made from a dataset: `python -m deploy.measure.people`.

A person's images in one camera are a track. People set off at random, and take a random time
between cameras, so that time says little about who is who.
"""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmark.datasets import DISTRACTOR, load_dataset
from benchmark.datasets.images import LazyImages
from deploy.measure.links import count_links
from deploy.terminal import print_table
from pipeline.settings.people import PeopleSettings
from pipeline.site import default_matcher
from reid import Matcher
from reid.camera_means import centre_by_camera
from reid.linking import Grouper, calibrate
from reid.transits import Sightings, Transits

CROPS = 3
MOST_PEOPLE = 400
SECONDS_APART = 7  # between people setting off, on average
SECONDS_IN_VIEW = 8
PEOPLE_TRIED = 1200  # small sites are made again and again until they have had this many

type Walk = dict[int, np.ndarray]  # one person's vectors in each camera


def describe_walks(dataset: str, root: Path, matcher: Matcher) -> list[Walk]:
    """The people of a dataset, other than those whom it sets aside for training."""
    data = load_dataset(dataset, root)
    rows: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, entry in enumerate(data.entries):
        if entry.person != DISTRACTOR and not entry.role.startswith("train"):
            rows[entry.person][entry.camera].append(row)

    def describe(track: list[int]) -> np.ndarray:
        spread = np.unique(np.linspace(0, len(track) - 1, CROPS).astype(int))
        return matcher.describe(LazyImages([data.images[track[place]] for place in spread]))

    return [
        {camera: describe(track) for camera, track in tracks.items()}
        for tracks in list(rows.values())[:MOST_PEOPLE]
    ]


def try_site(walks: list[Walk], returning: bool, matcher: Matcher, seed: int) -> np.ndarray:
    """Counts of right, wrong and possible links, of searches for strangers, and of false alarms."""
    random, settings, tracks = np.random.default_rng(seed), PeopleSettings(), []
    for person, walk in enumerate(walks):
        moment = random.uniform(0, SECONDS_APART * len(walks))
        for camera in random.permutation(list(walk))[: None if returning else 1]:
            tracks.append((person, camera, moment))
            moment += SECONDS_IN_VIEW + random.lognormal(3.5, 1.2)
    people, cameras, arrivals = map(np.array, zip(*tracks, strict=True))
    sets = centre_by_camera([walks[person][camera] for person, camera, _ in tracks], cameras)
    vectors = np.array([one.mean(0) for one in sets])
    distances = matcher.compare(vectors, vectors)
    seen = Sightings(cameras, np.zeros(len(sets)), arrivals, arrivals + SECONDS_IN_VIEW)
    grouper = Grouper(Transits(cameras.max() + 1), settings.wrong_link_rate)
    groups = grouper.learn_and_link(distances, seen, np.array([*map(len, sets)]), np.array([]))
    others = people[:, None] != people
    nearest = np.where(others, distances, np.inf).min(axis=1)
    calibration = calibrate(distances, groups)
    bars = [calibration.threshold(settings.false_alarm_rate, n) for n in others.sum(axis=1)]
    links = count_links([*zip(people, groups, strict=True)])
    return np.array([*links, len(sets), np.sum(nearest <= bars)])


def main(
    dataset: str,
    root: Annotated[Path, typer.Option()],
    feature: Annotated[str | None, typer.Option(help="Instead of the default matcher's.")] = None,
) -> None:
    """Link sites of few and of many people, who pass every camera or are each seen once."""
    matcher = Matcher(feature) if feature else default_matcher()
    walks, table = describe_walks(dataset, root, matcher), []
    for size in sorted({3, 12, min(60, len(walks)), len(walks)}):
        for returning in (True, False):
            counts, sites = np.zeros(5), min(PEOPLE_TRIED // size, 40)
            for seed in range(sites):
                chosen = np.random.default_rng(seed).permutation(len(walks))[:size]
                counts += try_site([walks[one] for one in chosen], returning, matcher, seed)
            right, wrong, possible, tracks, alarms = counts
            shares = right / max(possible, 1), wrong / tracks, alarms / tracks
            table.append([size, "all" if returning else "none", *(f"{x:.1%}" for x in shares)])
    print_table(["People", "Return", "Links found", "Wrongly linked", "False alarms"], table)


if __name__ == "__main__":
    typer.run(main)
