"""Adding and removing watches, whether or not a run is going."""

import json
import os
import time
from collections.abc import Sequence
from itertools import islice

from pipeline import audit
from pipeline.camera.crops import encode_crop
from pipeline.changes import Change, submit
from pipeline.people.editing import LONGEST_NAME, as_id
from pipeline.searching.photos import Image, probe_crop
from pipeline.site import Site
from pipeline.store import GalleryWriter, TrackFilter
from pipeline.store.people import UNNAMED, names, tracks_of
from pipeline.store.watches import stored_watch, stored_watches

MOST_WATCHES, LARGEST_TOP = 100, 100
PROBE_TRACKS = 8  # of a person's, the latest


def add_watch(
    site: str | os.PathLike[str],
    *,
    track: int | None = None,
    person: int | None = None,
    image: Image | None = None,
    pick: int | None = None,
    name: str = "",
    cameras: Sequence[str] = (),
    top: int = 10,
    account: str | None = None,
) -> int:
    """Watch for a track, a person, or an image (RGB array or file), and return the watch's id.

    It ranks the tracks that are stored from now on, of those `cameras` or of all, and lists the
    `top` nearest. A person is watched for as their latest tracks show them now.
    `pick` chooses among the people in a photo, as in a search.
    """
    if sum(given is not None for given in (track, person, image)) != 1:
        raise ValueError("Watch for either a track, a person or an image.")
    if not 1 <= top <= LARGEST_TOP:
        raise ValueError(f"A watch lists from 1 to {LARGEST_TOP} tracks, not {top}.")
    if len(name) > LONGEST_NAME:
        raise ValueError(f"The name has {len(name)} characters. Shorten it to {LONGEST_NAME}.")
    change = AddWatch(
        track=None if track is None else as_id(track),
        person=None if person is None else as_id(person),
        jpeg=None if image is None else encode_crop(probe_crop(image, pick)),
        name=" ".join(name.split()),
        cameras=TrackFilter(cameras).names,
        top=int(top),
        account=account or audit.system_user(),
    )
    return submit(site, change)


def remove_watch(site: str | os.PathLike[str], watch: int, account: str | None = None) -> None:
    """Remove a watch with its image, its list and its events."""
    submit(site, RemoveWatch(as_id(watch), account or audit.system_user()))


class AddWatch(Change):
    track: int | None
    person: int | None
    jpeg: bytes | None
    name: str
    cameras: list[str]
    top: int
    account: str

    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        if len(stored_watches(gallery)) >= MOST_WATCHES:
            raise ValueError(f"The site has {MOST_WATCHES} watches, the limit. Remove one first.")
        tracks, cameras = self._tracks(gallery), self._cameras(gallery, site)
        (watch,) = gallery.database.execute(
            "INSERT INTO watches (name, person, jpeg, cameras, top, account, created_at) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (
                self.name or self._default_name(gallery),
                *(self.person, self.jpeg, json.dumps(cameras), self.top, self.account, time.time()),
            ),
        ).fetchone()
        gallery.database.executemany(
            "INSERT INTO watch_probes VALUES (?, ?)", [(watch, track) for track in tracks]
        )
        probe = {"track": self.track, "person": self.person, "image": self.jpeg and True}
        audit.record(site, "add watch", self.account, watch=watch, cameras=cameras, **probe)
        return watch

    def _tracks(self, gallery: GalleryWriter) -> list[int]:
        if self.jpeg:
            return []
        own = [self.track] if self.track is not None else tracks_of(gallery, self.person or 0)
        pictured = list(islice(filter(gallery.crop_ids, reversed(own)), PROBE_TRACKS))
        if not pictured:
            raise ValueError(f"Track {gallery.track(own[-1]).id} has no crop yet. Choose another.")
        return pictured

    def _cameras(self, gallery: GalleryWriter, site: Site) -> list[str]:
        """A camera that is only listed in the settings so far may be watched too."""
        if not self.cameras:
            return []
        known = {name.casefold(): name for name in [*site.settings.cameras, *gallery.cameras()]}
        if unknown := [name for name in self.cameras if name.casefold() not in known]:
            raise ValueError(
                f"The site has no camera {unknown[0]!r}. Choose from [{', '.join(known.values())}]"
                ", or list it in site.toml."
            )
        return sorted({known[name.casefold()] for name in self.cameras})

    def _default_name(self, gallery: GalleryWriter) -> str:
        if self.person is not None:
            given, _ = names(gallery, [self.person]).get(self.person, UNNAMED)
            return given or f"Person {self.person}"
        return "Photo" if self.jpeg else f"Track {self.track}"


class RemoveWatch(Change):
    watch: int
    account: str

    def apply(self, gallery: GalleryWriter, site: Site) -> None:
        stored_watch(gallery, self.watch)
        gallery.database.execute("DELETE FROM watches WHERE id = ?", (self.watch,))
        audit.record(site, "remove watch", self.account, watch=self.watch)
