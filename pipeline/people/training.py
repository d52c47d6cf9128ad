"""`retrace train matcher --site`: a matcher fitted to one site's own footage."""

import os
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pipeline.people.linker import link_people, link_remaining
from pipeline.people.places import places, site_transits
from pipeline.progress import Progress, no_progress
from pipeline.site import Site
from pipeline.store import GalleryReader
from pipeline.store.labels import Labels, read_labels
from pipeline.store.sightings import Sighting, newest_tracks, read_sightings
from reid import Matcher
from reid.atomic import check_writable
from reid.camera_means import centre_by_camera
from reid.metrics.wccn import WCCN
from reid.site_learning import Evidence, SiteTrials

TRACKS = 1000  # the newest, and as many labelled ones


@dataclass(frozen=True)
class SiteTraining:
    """The best matcher found, which is the one that it started from unless `learned`.

    `before` and `after` are the evidence without and with learning, on people who were held out.
    """

    matcher: Matcher
    learned: bool
    before: Evidence
    after: Evidence
    tracks: int
    labelled: int


def train_site_matcher(
    site: str | os.PathLike[str],
    feature: str | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> SiteTraining:
    """Fit a metric to a site's tracks and labels, and keep it if it does better on held-out people.

    Args:
        feature: Start from this feature with the cosine distance, and not from the site's matcher.
        out: Save the result here and leave the site alone. Otherwise the site takes it, and its
            people are linked again.
    """
    site = Site(site)
    if out is None:
        with site.reading(), site.writing():  # refused now, and not after the work, during a run
            pass
    else:
        check_writable(out)
    link_remaining(site)
    start = matcher = Matcher(feature) if feature else Matcher.load(site.matcher_file)
    if isinstance(start.metric, WCCN):  # it has seen these people, so none could be held out
        start = start.replace(metric="cosine")
    with site.reading() as gallery:
        labels = read_labels(gallery)
        newest = [track for track, *_ in newest_tracks(gallery, TRACKS)]
        sightings = read_sightings(gallery, [*newest, *sorted(labels.identities)[-TRACKS:]])
        (seen,) = places(gallery, sightings)
        different = site_transits(gallery, site.settings.people).impossible(seen, seen)
        people = np.array([one.person or -one.track for one in sightings])
        trials = SiteTrials(people, different | _labelled_apart(labels, sightings))
        if feature and start.needs_fit:
            start.fit([gallery.crops(one.track)[0] for one in sightings], people)
        features = _features(gallery, start, sightings, progress)
    learned = False
    embedded = centre_by_camera([start.metric.transform(one) for one in features], seen.cameras)
    before = after = trials.evidence(embedded, start.compare)
    for metric, evidence in trials.learn(centre_by_camera(features, seen.cameras)):
        if evidence.beats(after):
            matcher, learned, after = start.replace(metric=metric), True, evidence
    if out is not None:
        matcher.save(out)
    elif learned or feature:
        site.use_matcher(matcher, progress)
        link_people(site)
    labelled = sum(one.track in labels.identities for one in sightings)
    return SiteTraining(matcher, learned, before, after, len(sightings), labelled)


def _features(
    gallery: GalleryReader, matcher: Matcher, sightings: list[Sighting], progress: Progress
) -> list[np.ndarray]:
    """Each track's vectors as they are before the metric."""
    sets = []
    for done, one in enumerate(sightings):
        progress(done, len(sightings))
        sets.append(
            np.asarray(matcher.normalise(matcher.feature.transform(gallery.crops(one.track))))
        )
    return sets


def _labelled_apart(labels: Labels, sightings: list[Sighting]) -> np.ndarray:
    apart = np.zeros((len(sightings),) * 2, bool)
    tracks = {row: one.track for row, one in enumerate(sightings) if one.track in labels.identities}
    for a, b in combinations(tracks, 2):
        apart[a, b] = labels.same(tracks[a], tracks[b]) is False
    return apart
