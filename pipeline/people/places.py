"""A site's cameras and times, as the arrays that `reid.transits` takes."""

import logging
from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np

from pipeline.settings import Settings
from pipeline.settings.people import PeopleSettings
from pipeline.store import GalleryReader
from pipeline.store.sightings import Sighting
from reid.transits import Sightings, Transits

log = logging.getLogger(__name__)


def site_transits(gallery: GalleryReader, settings: PeopleSettings) -> Transits:
    """What the settings say of the ways between the site's cameras."""
    numbers = _camera_numbers(gallery)

    def numbered(names: Sequence[str]) -> list[int]:
        return [numbers[name] for name in map(str.casefold, names) if name in numbers]

    overlapping = [
        pair for group in settings.overlapping for pair in combinations(set(numbered(group)), 2)
    ]
    times = {
        (route[0], route[1]): (least, most)
        for a, b, least, most in settings.transits
        if len(route := numbered([a, b])) == 2
    }
    return Transits(len(numbers), overlapping, times)


def warn_of_unknown_cameras(gallery: GalleryReader, settings: Settings) -> None:
    known = {*_camera_numbers(gallery), *map(str.casefold, settings.cameras)}
    groups = [*settings.people.overlapping, *((a, b) for a, b, _, _ in settings.people.transits)]
    for name in dict.fromkeys(chain(*groups)):
        if name.casefold() not in known:
            log.warning("[people] names the camera %r, which the site does not have.", name)


def places(gallery: GalleryReader, *lists: Sequence[Sighting]) -> list[Sightings]:
    numbers = _camera_numbers(gallery)
    return [
        Sightings(
            np.array([numbers[one.camera.casefold()] for one in sightings], np.int64),
            np.array([one.timeline for one in sightings], np.int64),
            np.array([one.arrival for one in sightings], np.float64),
            np.array([one.departure for one in sightings], np.float64),
        )
        for sightings in lists
    ]


def _camera_numbers(gallery: GalleryReader) -> dict[str, int]:
    return {name.casefold(): number for number, name in enumerate(gallery.cameras())}
