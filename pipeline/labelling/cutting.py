"""Mending tracks that broke in two, or that passed from one person to another."""

import os

from pipeline import audit
from pipeline.changes import Change, submit
from pipeline.people.editing import as_id
from pipeline.people.labelling import LabelPair
from pipeline.site import Site
from pipeline.store import GalleryWriter, cuts
from pipeline.store.footage import crop_places


def join_tracks(
    site: str | os.PathLike[str], a: int, b: int, account: str | None = None
) -> tuple[int, int]:
    """Make one track of two that follow each other in a recording.

    Returns an id for `undo`, and the track that remains: the earlier one.
    """
    if a == b:
        raise ValueError(f"Track {a} cannot be joined to itself. Choose another.")
    edit, track = submit(site, JoinTracks(as_id(a), as_id(b), account))
    audit.record(site, "join tracks", account, tracks=[a, b], edit=edit)
    return edit, track


def split_track(
    site: str | os.PathLike[str], track: int, time: float, account: str | None = None
) -> tuple[int, int]:
    """Say that a track shows someone else from `time` on, in seconds into its recording.

    Returns an id for `undo`, and the new track. The labels that it had are set aside.
    """
    edit, later = submit(site, SplitTrack(as_id(track), float(time), account))
    audit.record(site, "split track", account, tracks=[track, later], edit=edit)
    return edit, later


class JoinTracks(Change):
    a: int
    b: int
    account: str | None

    def apply(self, gallery: GalleryWriter, site: Site) -> tuple[int, int]:
        earlier, later = sorted(gallery.tracks_by_id([self.a, self.b]), key=lambda one: one.start)
        edit = LabelPair(earlier.id, later.id, True, "user", self.account).apply(gallery, site)
        cuts.join(gallery, edit, earlier.id, later.id)
        return edit, earlier.id


class SplitTrack(Change):
    track: int
    time: float
    account: str | None

    def apply(self, gallery: GalleryWriter, site: Site) -> tuple[int, int]:
        times = [crop.time for crop in crop_places(gallery, gallery.track(self.track).id)]
        if not (times and times[0] < self.time <= times[-1]):
            raise ValueError(
                f"Splitting track {self.track} at {self.time:g} s would leave one part without a "
                "crop. Choose the time of a crop other than its first."
            )
        return cuts.split(gallery, self.track, self.time, self.account)
