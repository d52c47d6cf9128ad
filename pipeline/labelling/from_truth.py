"""Keeping what truth files say as a site's labels."""

import os
from dataclasses import dataclass

from pipeline.mot.truth import Truth, match_tracks, read_truth
from pipeline.people import label_identity
from pipeline.site import Site


@dataclass(frozen=True)
class Labelled:
    edit: int
    tracks: int
    people: int


def label_from_truth(
    site: str | os.PathLike[str], truth: Truth, account: str | None = None
) -> Labelled:
    """Label each track that follows one true person, in one edit that `undo` reverses.

    Tracks that match nobody are left alone, since the truth may only lack a box for them.
    """
    with Site(site).reading() as gallery:
        matched = match_tracks(gallery, read_truth(gallery, truth))
        identities = {
            track.id: one.person
            for track in gallery.tracks()
            if (one := matched.get(track.id)) and one.person is not None and not one.is_mixed
        }
    if not identities:
        raise ValueError("No track follows anyone in the truth. Check that it is of these cameras.")
    edit = label_identity(site, identities, "truth", account)
    return Labelled(edit, len(identities), len(set(identities.values())))
