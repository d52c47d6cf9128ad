"""Linking tracks into people: at once as they arrive, and again when more is known.

Every step looks at a bounded number of tracks around one moment, so its cost does not grow with
the site.
"""

import os
from typing import NamedTuple

import numpy as np

from pipeline.changes import Change, submit
from pipeline.people.numbering import number_groups
from pipeline.people.places import places, site_transits
from pipeline.settings import Settings
from pipeline.site import Site
from pipeline.store import GalleryWriter, Stored
from pipeline.store import sightings as stored_sightings
from pipeline.store.people import count_people, new_person, people_of, set_people
from pipeline.store.sightings import Sighting, after, before, note_sightings, read_sightings
from reid import Matcher
from reid.linking import Grouper
from reid.transits import Transits

CONTEXT = 1024  # tracks whose people a track can join
REVISED = 512  # the latest tracks, which are linked afresh now and then
SETTLED_AT_ONCE = 1024


class Linker:
    """Gives each of a site's tracks a person. The hub calls it inside its transactions."""

    def __init__(self, matcher: Matcher, settings: Settings) -> None:
        self._matcher = matcher
        self._settings = settings.people
        self._cameras: list[str] = []
        self._grouper = Grouper(Transits(0))
        self._vectors: dict[int, np.ndarray] = {}
        self._until_revision = 0

    def update(self, gallery: GalleryWriter, stored: Stored) -> None:
        """Link the tracks that have just begun, and again those that have just ended."""
        people = people_of(gallery, stored.changed)
        due = {*stored.ended, *(track for track, person in people.items() if person is None)}
        if not due:
            return
        note_sightings(gallery, due)
        if not (new := read_sightings(gallery, due)):
            return
        self._follow_cameras(gallery)
        for track in due:
            self._vectors.pop(track, None)
        moment = max((one.timeline, one.departure) for one in new)
        self._until_revision -= len(new)
        if self._until_revision <= 0:
            around = _around(gallery, moment, REVISED + CONTEXT)
            self._revise(gallery, {*due, *around[:REVISED]}, around[REVISED:])
            self._until_revision = min(len(around) // 4, REVISED)
        else:
            self._link(gallery, due, _around(gallery, moment, CONTEXT), learn=False)

    def settle(self, gallery: GalleryWriter) -> None:
        """Link the tracks of files afresh in order of time, whatever order they came in."""
        with gallery.transaction():
            waiting = stored_sightings.without_person(gallery) + stored_sightings.unsettled(gallery)
            note_sightings(gallery, waiting)
            self._cameras = []
            self._follow_cameras(gallery)
            while moment := stored_sightings.first_unsettled(gallery):
                block = after(gallery, *moment, SETTLED_AT_ONCE)
                earlier = before(gallery, *moment, CONTEXT + SETTLED_AT_ONCE - len(block))
                spare = SETTLED_AT_ONCE - len(block) if len(earlier) < CONTEXT else 0
                self._revise(gallery, {*block, *earlier[:spare]}, earlier[spare:])
                stored_sightings.mark_settled(gallery, block)

    def _follow_cameras(self, gallery: GalleryWriter) -> None:
        if (cameras := gallery.cameras()) != self._cameras:
            self._grouper = Grouper(site_transits(gallery, self._settings), self._settings.caution)
            self._cameras, self._until_revision = cameras, 0

    def _revise(self, gallery: GalleryWriter, free: set[int], context: list[int]) -> None:
        self._vectors.clear()
        self._link(gallery, free, context, learn=True)

    def _link(
        self, gallery: GalleryWriter, free: set[int], context: list[int], learn: bool
    ) -> None:
        new, old = [], []
        for one in read_sightings(gallery, free.union(context)):
            if one.track in free and not (one.pinned and one.person):
                new.append(one)
            elif one.person:
                old.append(one)
        if not new:
            return
        both = new + old
        (seen,) = places(gallery, both)
        vectors = self._vectors_of(gallery, both)
        distances = self._matcher.compare(vectors[: len(new)], vectors)
        link = self._grouper.learn_and_link if learn else self._grouper.link
        groups = link(
            distances,
            seen,
            np.array([one.crops for one in both]),
            np.array([one.person for one in old]),
        ).tolist()
        known = {group: one.person for one, group in zip(old, groups[len(new) :], strict=True)}
        group_of = {one.track: group for one, group in zip(new, groups, strict=False)}
        people = number_groups(
            gallery, group_of, known, lambda p: not stored_sightings.is_held(gallery, p, group_of)
        )
        # A stay can be so long that those in view at its start have left the window.
        horizon = min(((one.timeline, one.departure) for one in old), default=(-1, 0))
        for one in new:
            if (one.timeline, one.arrival) < horizon and self._clashes(
                gallery, one, people[one.track]
            ):
                people[one.track] = new_person(gallery)
        set_people(gallery, people)

    def _clashes(self, gallery: GalleryWriter, one: Sighting, person: int) -> bool:
        others = stored_sightings.of_person(gallery, person, besides=one.track)
        return bool(self._grouper.transits.impossible(*places(gallery, [one], others)).any())

    def _vectors_of(self, gallery: GalleryWriter, sightings: list[Sighting]) -> np.ndarray:
        if missing := [one.track for one in sightings if one.track not in self._vectors]:
            self._vectors.update(zip(missing, gallery.centred_vectors(missing), strict=True))
        return np.array([self._vectors[one.track] for one in sightings])


def _around(gallery: GalleryWriter, moment: tuple[int, float], count: int) -> list[int]:
    later = after(gallery, *moment, count // 4)
    return later + before(gallery, *moment, count - len(later))


class Linked(NamedTuple):
    tracks: int
    people: int


def link_people(site: str | os.PathLike[str]) -> Linked:
    """Link all of a site's tracks afresh, as after changing its matcher or `[people]` settings."""
    with Site(site).reading():
        pass
    return submit(site, LinkPeople(afresh=True), reply=Linked)


def link_remaining(site: str | os.PathLike[str]) -> None:
    """Link any tracks that have no person, as those stored by an earlier release."""
    with Site(site).reading() as gallery:
        remaining = stored_sightings.without_person(gallery)
    if remaining:
        submit(site, LinkPeople(afresh=False))


class LinkPeople(Change):
    afresh: bool

    def apply(self, gallery: GalleryWriter, site: Site) -> Linked:
        if self.afresh:
            stored_sightings.unsettle_all(gallery)
        Linker(Matcher.load(site.matcher_file), site.settings).settle(gallery)
        return Linked(*count_people(gallery))
