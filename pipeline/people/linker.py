"""Linking tracks into people: soon after they arrive, and again when more is known.

Every step looks at a bounded number of tracks around one moment, so its cost does not grow with
the site.
"""

import math
import os
import time
from typing import NamedTuple

import numpy as np

from pipeline.changes import Change, submit
from pipeline.people.numbering import number_groups
from pipeline.people.places import places, site_transits, warn_of_unknown_cameras
from pipeline.settings import Settings
from pipeline.site import Site
from pipeline.store import GalleryWriter, Stored, sightings
from pipeline.store.people import count_people, new_person, people_of, set_people
from pipeline.store.sightings import Position, Sighting, held_by, note_sightings, read_sightings
from reid import Matcher
from reid.linking import Grouper
from reid.transits import Transits

CONTEXT = 1024  # the tracks around a new one, whose people it can join
REVISED = 512  # the latest tracks, which are linked afresh now and then
SETTLED_AT_ONCE = 1024
PAUSE = 0.5  # seconds between steps; linking many tracks costs little more than linking one


class Linker:
    """Gives each of a site's tracks a person. The hub calls it inside its transactions."""

    def __init__(self, matcher: Matcher, settings: Settings) -> None:
        self._matcher = matcher
        self._settings = settings
        self._cameras: list[str] = []
        self._grouper = Grouper(Transits(0))
        self._vectors: dict[int, np.ndarray] = {}
        self._waiting: set[int] = set()
        self._last_step = -math.inf
        self._until_revision = 0

    def update(self, gallery: GalleryWriter, stored: Stored) -> None:
        """Link the tracks that have just begun, and again those that have just ended."""
        people = people_of(gallery, stored.changed)
        if due := {*stored.ended, *(track for track in people if not people[track])}:
            note_sightings(gallery, due)
            self._waiting |= due
        if self._waiting and time.monotonic() >= self._last_step + PAUSE:
            self.link_waiting(gallery)

    def settle(self, gallery: GalleryWriter) -> None:
        """Link the tracks of files afresh in order of time, whatever order they came in."""
        warn_of_unknown_cameras(gallery, self._settings)
        with gallery.transaction():
            self.link_waiting(gallery)
            remaining = sightings.without_person(gallery) + sightings.unsettled(gallery)
            note_sightings(gallery, remaining, settled=False)
            self._start_afresh(gallery)
            while position := sightings.before_unsettled(gallery):
                block = sightings.after(gallery, position, SETTLED_AT_ONCE)
                room = SETTLED_AT_ONCE - len(block)
                earlier = sightings.before(gallery, position, CONTEXT + room)
                if len(earlier) > room:  # only a site that fits one block is all linked afresh
                    room = 0
                self._link(gallery, {*block, *earlier[:room]}, earlier[room:], learn=True)
                sightings.mark_settled(gallery, block)
            for track in sightings.without_person(gallery):  # they have no crop
                set_people(gallery, {track: new_person(gallery)})

    def link_waiting(self, gallery: GalleryWriter) -> None:
        """Do now what `update` would leave until after its pause."""
        due, self._waiting = self._waiting, set()
        if not (new := read_sightings(gallery, due)):
            return
        if gallery.cameras() != self._cameras:
            self._start_afresh(gallery)
        for track in due:
            self._vectors.pop(track, None)
        latest = max(one.position for one in new)
        self._until_revision -= len(new)
        if self._until_revision <= 0:
            around = _around(gallery, latest, REVISED + CONTEXT)
            self._link(gallery, {*due, *around[:REVISED]}, around[REVISED:], learn=True)
            self._until_revision = min(len(around) // 4, REVISED)
        else:
            self._link(gallery, due, _around(gallery, latest, CONTEXT), learn=False)
        self._last_step = time.monotonic()

    def _start_afresh(self, gallery: GalleryWriter) -> None:
        transits = site_transits(gallery, self._settings.people)
        self._grouper = Grouper(transits, self._settings.people.wrong_link_rate)
        self._cameras, self._until_revision = gallery.cameras(), 0

    def _link(self, gallery: GalleryWriter, free: set[int], around: list[int], learn: bool) -> None:
        """Choose the people of the `free` tracks, other than those that a user has pinned."""
        new, old = [], []
        for one in read_sightings(gallery, free.union(around)):
            if one.track in free and not (one.pinned and one.person):
                new.append(one)
            elif one.person:
                old.append(one)
        if not new:
            return
        if learn:
            self._vectors.clear()  # the cameras' means have moved on
        both = new + old
        vectors, (seen,) = self._vectors_of(gallery, both), places(gallery, both)
        distances = self._matcher.compare(vectors[: len(new)], vectors)
        link = self._grouper.learn_and_link if learn else self._grouper.link
        weights, known = np.array([one.crops for one in both]), np.array([o.person for o in old])
        groups = link(distances, seen, weights, known).tolist()
        group_of = {one.track: group for one, group in zip(new, groups, strict=False)}
        ids = dict(zip(groups[len(new) :], known.tolist(), strict=True))
        people = number_groups(
            gallery, group_of, ids, lambda person: held_by(gallery, person) <= group_of.keys()
        )
        # A stay can be so long that those who were in view at its start have left the window.
        horizon = min((one.position for one in old), default=(0, -math.inf, 0))
        for one in new:
            if group_of[one.track] in ids and (one.timeline, one.arrival) < horizon:
                others = read_sightings(gallery, held_by(gallery, people[one.track]) - free)
                if self._grouper.transits.impossible(*places(gallery, [one], others)).any():
                    people[one.track] = new_person(gallery)
        set_people(gallery, people)

    def _vectors_of(self, gallery: GalleryWriter, seen: list[Sighting]) -> np.ndarray:
        if missing := [one.track for one in seen if one.track not in self._vectors]:
            self._vectors.update(zip(missing, gallery.centred_vectors(missing), strict=True))
        return np.array([self._vectors[one.track] for one in seen])


def _around(gallery: GalleryWriter, position: Position, count: int) -> list[int]:
    later = sightings.after(gallery, position, count // 4)
    return later + sightings.before(gallery, position, count - len(later))


class Linked(NamedTuple):
    tracks: int
    people: int


def link_people(site: str | os.PathLike[str]) -> Linked:
    """Link all of a site's tracks afresh, as after changing its matcher or `[people]` settings."""
    with Site(site).reading():  # refuses a site without tracks
        pass
    return submit(site, LinkPeople(afresh=True), reply=Linked)


def link_remaining(site: str | os.PathLike[str]) -> None:
    """Link any tracks that have no person, as those stored by an earlier release."""
    with Site(site).reading() as gallery:
        remaining = sightings.without_person(gallery)
    if remaining:
        submit(site, LinkPeople(afresh=False))


class LinkPeople(Change):
    afresh: bool

    def apply(self, gallery: GalleryWriter, site: Site) -> Linked:
        if self.afresh:
            sightings.unsettle_all(gallery)
        Linker(Matcher.load(site.matcher_file), site.settings).settle(gallery)
        return Linked(*count_people(gallery))
