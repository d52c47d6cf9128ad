"""Labels: answers that are kept for training and datasets, and that people are made to agree with.

Each call returns an id for `undo`. `source` is "user", "truth" or "model".
"""

import os
from collections.abc import Iterable, Mapping

import numpy as np

from pipeline.changes import Change
from pipeline.people.agreement import agreeing_people
from pipeline.people.editing import as_id, submit_edit
from pipeline.people.places import places, site_transits
from pipeline.site import Site
from pipeline.store import GalleryWriter
from pipeline.store.labels import (
    add_pair_label,
    add_track_labels,
    check_source,
    read_labels,
)
from pipeline.store.people import Edit, is_marked_false, names, people_of, tracks_of
from pipeline.store.sightings import read_sightings


def label_pair(
    site: str | os.PathLike[str],
    a: int,
    b: int,
    same: bool,
    source: str = "user",
    account: str | None = None,
) -> int:
    """Say whether two tracks are one person. If one of them must change person, it is `b`."""
    check_source(source)
    if a == b:
        raise ValueError(f"Track {a} cannot be compared with itself. Choose another.")
    label = LabelPair(as_id(a), as_id(b), bool(same), source, account)
    return submit_edit(site, label, "label", account, tracks=[a, b], same=label.same)


def label_false_detection(
    site: str | os.PathLike[str], track: int, source: str = "user", account: str | None = None
) -> int:
    """Say that a track is not a person, which takes it out of searches and of its person."""
    check_source(source)
    label = LabelFalseDetection(as_id(track), source, account)
    return submit_edit(site, label, "label", account, false_detection=track)


def label_identity(
    site: str | os.PathLike[str],
    identities: Mapping[int, int],
    source: str = "truth",
    account: str | None = None,
) -> int:
    """Give tracks identities: numbers of your own, which mean one person throughout the site."""
    check_source(source)
    if not identities:
        raise ValueError("There is nothing to label. Give at least one track and its identity.")
    numbers = {as_id(track): as_id(identity) for track, identity in identities.items()}
    label = LabelIdentity(numbers, source, account)
    return submit_edit(site, label, "label", account, identities=len(numbers))


class LabelPair(Change):
    a: int
    b: int
    same: bool
    source: str
    account: str | None

    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        edit = Edit(gallery, "label", self.account)
        _check_tracks(gallery, [self.a, self.b])
        add_pair_label(edit, self.a, self.b, self.same, self.source)
        labels, people = read_labels(gallery), people_of(gallery, [self.a, self.b])
        ours, theirs = people[self.a], people[self.b]
        if self.same and ours and theirs and ours != theirs:
            # The rest of b's person comes along, unless it has its own name or was elsewhere.
            one, other = (read_sightings(gallery, tracks_of(gallery, p)) for p in (ours, theirs))
            transits = site_transits(gallery, site.settings.people)
            for row, column in np.argwhere(transits.impossible(*places(gallery, one, other))):
                labels.groups.separate(one[row].track, other[column].track)
            named = names(gallery, [ours, theirs])
            if len(named) == 2:
                for sighting in other:
                    labels.groups.separate(self.a, sighting.track)
            elif theirs in named:
                ours = theirs
        first = ours or (theirs if self.same else None)
        edit.move(agreeing_people(gallery, labels, [self.a, self.b], first))
        return edit.id


class LabelFalseDetection(Change):
    track: int
    source: str
    account: str | None

    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        edit = Edit(gallery, "label", self.account)
        add_track_labels(edit, {gallery.track(self.track).id: None}, self.source)
        edit.mark_false(self.track)
        edit.move(agreeing_people(gallery))
        return edit.id


class LabelIdentity(Change):
    identities: dict[int, int]
    source: str
    account: str | None

    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        edit = Edit(gallery, "label", self.account)
        _check_tracks(gallery, self.identities)
        add_track_labels(edit, self.identities, self.source)
        edit.move(agreeing_people(gallery, leading=list(self.identities)))
        return edit.id


def _check_tracks(gallery: GalleryWriter, tracks: Iterable[int]) -> None:
    for track in tracks:
        if is_marked_false(gallery, gallery.track(track).id):
            raise ValueError(f"Track {track} is marked as a false detection. Undo that first.")
