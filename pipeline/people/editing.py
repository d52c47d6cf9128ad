"""Correcting the linker. Each edit returns an id for `undo`, and the linker never reverses it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise, product

from pipeline import audit
from pipeline.changes import Change, submit
from pipeline.people.agreement import agreeing_people
from pipeline.site import Site
from pipeline.store import GalleryWriter, NotFound
from pipeline.store.cuts import undo_any
from pipeline.store.labels import Labels, add_pair_label, read_labels
from pipeline.store.people import UNNAMED, Edit, names, new_person, set_people, tracks_of

LONGEST_NAME, LONGEST_NOTE = 200, 5000


def merge_people(site: str | os.PathLike[str], a: int, b: int, account: str | None = None) -> int:
    """Give person `b`'s tracks to person `a`, and `b`'s name and note too if `a` has none."""
    return submit_edit(site, Merge(as_id(a), as_id(b), account), "merge", account, a=a, b=b)


def split_person(
    site: str | os.PathLike[str], person: int, tracks: Iterable[int], account: str | None = None
) -> int:
    """Make some of a person's tracks one new person."""
    split = Split(as_id(person), sorted(set(map(as_id, tracks))), account)
    return submit_edit(site, split, "split", account, person=person, tracks=split.tracks)


def rename_person(
    site: str | os.PathLike[str], id: int, name: str, note: str = "", account: str | None = None
) -> int:
    """Set a person's name and note; empty text removes them."""
    for kind, text, longest in ("name", name, LONGEST_NAME), ("note", note, LONGEST_NOTE):
        if len(text) > longest:
            raise ValueError(f"The {kind} has {len(text)} characters. Shorten it to {longest}.")
    rename = Rename(as_id(id), name.strip(), note.strip(), account)
    return submit_edit(site, rename, "rename", account, person=id)


def undo(site: str | os.PathLike[str], edit: int, account: str | None = None) -> None:
    """Reverse a merge, split, renaming or label, unless a later edit builds on it."""
    submit(site, Undo(as_id(edit)))
    audit.record(site, "undo", account, edit=edit)


def submit_edit(
    site: str | os.PathLike[str],
    change: Change,
    action: str,
    account: str | None,
    **details: object,
) -> int:
    """Apply a change, enter it in the audit log, and return its edit id."""
    edit = submit(site, change)
    audit.record(site, action, account, edit=edit, **details)
    return edit


def as_id(number: int) -> int:
    """NumPy's integers too, as the plain ones that a change can carry."""
    if number != int(number) or not -(2**63) <= number < 2**63:
        raise NotFound(f"{number!r} is not an id. Ids are whole numbers from 1.")
    return int(number)


class Merge(Change):
    a: int
    b: int
    account: str | None

    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        kept, taken = tracks_of(gallery, self.a), tracks_of(gallery, self.b)
        if self.a == self.b:
            raise ValueError(f"Person {self.a} cannot be merged with itself. Choose another.")
        edit, labels = Edit(gallery, "merge", self.account), read_labels(gallery)
        edit.pin(kept + taken)
        # Labels that tell the two apart would split them again, so newer ones overrule them.
        pairs = product(_labelled(labels, kept), _labelled(labels, taken))
        opposed = {track for a, b in pairs if labels.same(a[0], b[0]) is False for track in a + b}
        for a, b in pairwise(sorted(opposed)):
            add_pair_label(edit, a, b, True, "user")
        named = names(gallery, [self.a, self.b])
        if self.b in named:
            ours, theirs = named.get(self.a, UNNAMED), named[self.b]
            edit.name(self.a, ours[0] or theirs[0], ours[1] or theirs[1])
        edit.move(dict.fromkeys(taken, self.a))
        edit.move(agreeing_people(gallery))
        return edit.id


class Split(Change):
    person: int
    tracks: list[int]
    account: str | None

    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        tracks, leaving = tracks_of(gallery, self.person), set(self.tracks)
        if others := leaving.difference(tracks):
            raise ValueError(f"Track {min(others)} is not person {self.person}'s. Choose again.")
        if not 0 < len(leaving) < len(tracks):
            raise ValueError(f"Choose some of person {self.person}'s tracks, but not all of them.")
        edit = Edit(gallery, "split", self.account)
        edit.pin(tracks)
        # Labels that span the split would reunite it, so newer ones overrule them.
        for group in _labelled(read_labels(gallery), tracks):
            going = [track for track in group if track in leaving]
            staying = [track for track in group if track not in leaving]
            if going and staying:
                for a, b in pairwise(going + staying):
                    add_pair_label(edit, a, b, (a in leaving) == (b in leaving), "user")
        edit.move(dict.fromkeys(leaving, new_person(gallery)))
        edit.move(agreeing_people(gallery))
        return edit.id


class Rename(Change):
    person: int
    name: str
    note: str
    account: str | None

    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        edit = Edit(gallery, "rename", self.account)
        edit.pin(tracks_of(gallery, self.person))
        edit.name(self.person, self.name, self.note)
        return edit.id


class Undo(Change):
    edit: int

    def apply(self, gallery: GalleryWriter, site: Site) -> None:
        undo_any(gallery, self.edit)
        set_people(gallery, agreeing_people(gallery))


def _labelled(labels: Labels, tracks: list[int]) -> list[list[int]]:
    """The labelled ones among some tracks, grouped by identity."""
    groups = defaultdict(list)
    for track in tracks:
        if track in labels.identities:
            groups[labels.identities[track]].append(track)
    return list(groups.values())
