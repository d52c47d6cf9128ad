"""Choosing ids for regrouped tracks, so that a person keeps theirs."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping

from pipeline.store import GalleryReader
from pipeline.store.people import new_person, people_of


def number_groups(
    gallery: GalleryReader,
    groups: Mapping[int, Hashable],
    settled: Mapping[Hashable, int],
    available: Callable[[int], bool] = lambda person: True,
) -> dict[int, int]:
    """The person of each track, given its group.

    Groups in `settled` have their id already. Any other takes the available id that most of its
    tracks had, or else a new one.
    """
    before, ids = people_of(gallery, groups), dict(settled)
    taken = set(ids.values())
    votes = Counter((group, person) for track, group in groups.items() if (person := before[track]))
    for group, person in sorted(votes, key=lambda vote: (-votes[vote], vote[1])):
        if group not in ids and person not in taken and available(person):
            ids[group] = person
            taken.add(person)
    for _, group in sorted(groups.items()):
        if group not in ids:
            ids[group] = new_person(gallery)
    return {track: ids[group] for track, group in groups.items()}
