"""Keeping people in agreement with the labels."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from pipeline.people.numbering import number_groups
from pipeline.store import GalleryReader
from pipeline.store.labels import Labels, read_labels
from pipeline.store.people import people_of, tracks_of


def agreeing_people(
    gallery: GalleryReader,
    labels: Labels | None = None,
    leading: Sequence[int] = (),
    first: int | None = None,
) -> dict[int, int]:
    """People for the tracks around any disagreement, changed as little as the labels allow.

    Where a person is split, their unlabelled tracks go with the earliest of `leading`. The very
    first of those gets the id `first`.
    """
    labels = labels or read_labels(gallery)
    groups, person_of = labels.groups, people_of(gallery, labels.identities)
    disputed = _disputed(labels, person_of) | {labels.identities[track] for track in leading}
    places = {track: place for place, track in enumerate(leading)}
    involved = [*leading, *(track for track in person_of if labels.identities[track] in disputed)]
    everyone = list(involved)
    for person in dict.fromkeys(filter(None, map(person_of.get, involved))):
        tracks = sorted(tracks_of(gallery, person), key=lambda one: places.get(one, len(places)))
        everyone += tracks
        while tracks:
            tracks = [track for track in tracks if not groups.join(tracks[0], track)]
    regrouped = {track: groups.leader(track) for track in everyone}
    return number_groups(gallery, regrouped, {regrouped[leading[0]]: first} if first else {})


def _disputed(labels: Labels, person_of: dict[int, int | None]) -> set[int]:
    """The identities that are several people, or that share a person with one they are not."""
    people: dict[int, set[int | None]] = defaultdict(set)
    examples: dict[int | None, dict[int, int]] = defaultdict(dict)
    for track, identity in labels.identities.items():
        people[identity].add(person_of[track])
        examples[person_of[track]][identity] = track
    examples.pop(None, None)
    return {identity for identity in people if len(people[identity]) > 1} | {
        labels.identities[a]
        for tracks in examples.values()
        for a, b in combinations(tracks.values(), 2)
        if labels.same(a, b) is False
    }
