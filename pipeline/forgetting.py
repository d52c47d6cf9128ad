"""Erasing tracks: on request, and when they have been kept for as long as the settings say."""

import logging
import os
import time
from datetime import datetime

from pipeline import audit
from pipeline.changes import Change, submit
from pipeline.searching.probes import tracks_named
from pipeline.settings import Settings
from pipeline.site import Site
from pipeline.store import WALL_CLOCK, GalleryWriter, wiping
from pipeline.store.labels import LABELLED_TRACKS
from pipeline.store.watches import WATCHED_TRACKS
from pipeline.transport.control import has_hub

log = logging.getLogger(__name__)

EXPIRED_AT_ONCE = 500  # about a tenth of a second's work, so that cameras are not kept waiting
GRACE = 1e-4  # of the retention: four minutes in 30 days
READER_PATIENCE = 60.0  # seconds
LARGE_GALLERY = 2e9  # bytes; cameras wait noticeably while it is written anew

# Footage with no date is at least as old as the moment when it was stored.
_SEEN_BEFORE = f"""
SELECT seen.id FROM {{}} AS seen JOIN recordings ON recordings.id = recording
WHERE CASE timeline WHEN {WALL_CLOCK} THEN origin + first_seen ELSE stored_at END < ?
"""

# A camera's latest connection stays, since its status shows that one's address.
_DELETE_EMPTY_CONNECTIONS = """
DELETE FROM recordings AS old WHERE live AND origin < ? AND frames > 0
AND NOT EXISTS (SELECT 1 FROM tracklets WHERE recording = old.id)
AND NOT EXISTS (SELECT 1 FROM streams WHERE recording = old.id AND NOT settled)
AND EXISTS (SELECT 1 FROM recordings WHERE camera = old.camera AND id > old.id)
"""


def forget(
    site: str | os.PathLike[str],
    *,
    person: int | None = None,
    track: int | None = None,
    before: datetime | None = None,
    account: str | None = None,
) -> list[int]:
    """Erase a person's tracks, one track, or all seen before a time; return the tracks' ids.

    Labelled tracks go too. Nothing of them is left in the site's files when this returns, and a
    run may be going meanwhile. The gallery is written anew, which needs twice its size free.
    """
    if sum(given is not None for given in (person, track, before)) != 1:
        raise ValueError("Forget either a person, a track or everything before a time.")
    if not isinstance(before, datetime | None):
        raise ValueError(f"{before!r} is not a date and time. Give one, such as 2027-01-04 14:30.")
    opened = Site(site)
    with opened.reading() as gallery:
        tracks_named(gallery, person, track)  # a mistyped id may be too long even to submit
        size = gallery.size()
    if size > LARGE_GALLERY and has_hub(opened):
        log.warning(
            f"The gallery's {size / 1e9:.0f} GB are written anew. Until that ends the run raises "
            "no alerts, and its live cameras may drop frames."
        )
    moment = None if before is None else before.timestamp()
    erased = submit(opened, _Forget(person, track, moment, account or audit.system_user()))
    deadline = time.monotonic() + READER_PATIENCE
    while (due := submit(opened, _WipingDue())) != wiping.DONE:
        if due == wiping.REBUILD or time.monotonic() > deadline:
            obstacle = (
                "the gallery could not be written anew. Free twice its size on its disk"
                if due == wiping.REBUILD
                else "another program still reads the gallery as it was. Close that"
            )
            raise OSError(
                f"The tracks are deleted, but traces remain in {opened.folder}: {obstacle}, and "
                "the next run or erasure will remove them."
            )
        time.sleep(0.1)
    return erased


def forget_expired(site: str | os.PathLike[str]) -> int:
    """Apply `retention_days` now, as a run always does; return the number of tracks erased."""
    return sum(iter(lambda: submit(site, _Expire()), 0))


def expire(gallery: GalleryWriter, settings: Settings, site: Site, grace: float = GRACE) -> int:
    """Erase some of the tracks that are past `retention_days`, and return how many.

    Call it again until it returns 0. A few tracks wait for others within the `grace`, so that a
    live site's expiries do not crowd everything else out of the audit log.
    """
    if (days := settings.gallery.retention_days) is None:
        return 0
    run, oldest = gallery.database.execute, time.time() - days * 86400
    with gallery.transaction():
        run("DELETE FROM tracklets WHERE track IS NULL AND stored_at < ?", (oldest,))
        run(_DELETE_EMPTY_CONNECTIONS, (oldest,))
        found = run(
            "SELECT id, stored_at FROM tracks WHERE stored_at < ? "
            f"AND id NOT IN ({LABELLED_TRACKS}) AND id NOT IN ({WATCHED_TRACKS}) "
            f"ORDER BY stored_at LIMIT {EXPIRED_AT_ONCE}",
            (oldest,),
        ).fetchall()
        overdue = found and found[0][1] < oldest - grace * days * 86400
        if not (overdue or len(found) == EXPIRED_AT_ONCE):
            return 0
        gallery.delete_tracks(track for track, _ in found)
    audit.record(site, "expire", retention_days=days, erased=len(found))
    return len(found)


class _Forget(Change):
    person: int | None
    track: int | None
    before: float | None
    account: str

    def apply(self, gallery: GalleryWriter, site: Site) -> list[int]:
        run, person, track = gallery.database.execute, self.person, self.track
        tracks = tracks_named(gallery, person, track)
        if (before := self.before) is not None:
            tracks = [one for (one,) in run(_SEEN_BEFORE.format("tracks"), (before,))]
            undecided = _SEEN_BEFORE.format("tracklets") + "AND track IS NULL"
            run(f"DELETE FROM tracklets WHERE id IN ({undecided})", (before,))
        gallery.delete_tracks(tracks, wiping.REBUILD)
        when = None if before is None else datetime.fromtimestamp(before)
        audit.record(
            site,
            "forget",
            self.account,
            person=person,
            track=track,
            before=when,
            erased=len(tracks),
        )
        return tracks


class _WipingDue(Change):
    """Asking is also a commit, after which the writer tries again."""

    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        return gallery.database.execute("SELECT wipe FROM gallery").fetchone()[0]


class _Expire(Change):
    def apply(self, gallery: GalleryWriter, site: Site) -> int:
        return expire(gallery, site.settings, site, grace=0)
