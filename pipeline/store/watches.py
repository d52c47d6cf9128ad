"""The tables of watches, their best candidates and their alerts."""

import json
import math
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.store.reader import GalleryReader
from pipeline.store.track import NotFound

TABLES = """
CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    person INTEGER,  -- as numbered when the watch was added
    jpeg BLOB,  -- the probe, unless it is tracks; never a vector, so that any matcher will do
    cameras TEXT NOT NULL,  -- a JSON list; empty for all
    top INTEGER NOT NULL,
    account TEXT NOT NULL,
    created_at REAL NOT NULL,
    fingerprint TEXT NOT NULL DEFAULT ''  -- of the matcher that scored its candidates
);
CREATE TABLE watch_probes (
    watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    PRIMARY KEY (watch, track) ON CONFLICT REPLACE
);
CREATE INDEX watch_probes_by_track ON watch_probes (track);
CREATE TRIGGER watch_ends_with_its_probe AFTER DELETE ON watch_probes
WHEN NOT EXISTS (SELECT 1 FROM watch_probes WHERE watch = old.watch)
BEGIN DELETE FROM watches WHERE id = old.watch; END;
CREATE TABLE watch_candidates (
    watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    distance REAL NOT NULL,
    confidence REAL NOT NULL,
    arrived_at REAL NOT NULL,  -- Unix time
    PRIMARY KEY (track, watch)
);
CREATE INDEX watch_candidates_by_distance ON watch_candidates (watch, distance);
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    distance REAL NOT NULL,
    confidence REAL NOT NULL,
    time REAL NOT NULL,  -- Unix time
    UNIQUE (track, watch)
);
CREATE INDEX alerts_by_watch ON alerts (watch);
"""

WATCHED_TRACKS = "SELECT track FROM watch_probes"

MOST_CANDIDATES = 2000  # read at once; a watch gathers about 60 each time the gallery triples


@dataclass(frozen=True)
class StoredWatch:
    id: int
    name: str
    person: int | None
    cameras: list[str]
    top: int
    account: str
    created_at: float
    fingerprint: str
    tracks: list[int]
    """Its probe; none if that is an image."""


class StoredCandidate(NamedTuple):
    track: int
    person: int | None
    distance: float
    confidence: float
    arrived_at: float
    alerts: int


def stored_watches(gallery: GalleryReader) -> list[StoredWatch]:
    rows = gallery.database.execute(
        "SELECT id, name, person, cameras, top, account, created_at, fingerprint, "
        "(SELECT json_group_array(track) FROM watch_probes WHERE watch = id) FROM watches"
    )
    return [
        StoredWatch(key, name, person, json.loads(cameras), top, by, at, scored, json.loads(tracks))
        for key, name, person, cameras, top, by, at, scored, tracks in rows
    ]


def stored_watch(gallery: GalleryReader, watch: int) -> StoredWatch:
    for stored in stored_watches(gallery):
        if stored.id == watch:
            return stored
    raise NotFound(f"The site has no watch {watch}. `retrace watch list` shows them.")


def probe_jpeg(gallery: GalleryReader, watch: int) -> bytes:
    """The probe of a watch that was given an image."""
    return gallery.database.execute("SELECT jpeg FROM watches WHERE id = ?", (watch,)).fetchone()[0]


def candidates(gallery: GalleryReader, watch: StoredWatch) -> list[StoredCandidate]:
    """Nearest first, without false detections and tracks labelled as someone else."""
    rows = gallery.database.execute(
        """
        WITH probes AS (SELECT track FROM watch_probes WHERE watch = :watch),
        answers AS (
            SELECT id, b AS other, same FROM pair_labels WHERE a IN probes
            UNION ALL SELECT id, a, same FROM pair_labels WHERE b IN probes
        ),
        latest AS (SELECT max(id), other, same FROM answers GROUP BY other)
        SELECT track, person, distance, confidence, arrived_at,
            (SELECT count(*) FROM alerts WHERE alerts.track = tracks.id AND watch = :watch)
        FROM watch_candidates JOIN tracks ON tracks.id = track
        WHERE watch = :watch AND NOT hidden AND track NOT IN probes
            AND track NOT IN (SELECT other FROM latest WHERE NOT same)
        ORDER BY distance LIMIT :most
        """,
        {"watch": watch.id, "most": MOST_CANDIDATES},
    )
    return list(map(StoredCandidate._make, rows))


def distance_at_rank(gallery: GalleryReader, watch: int, rank: int) -> float:
    """Infinite while the watch has fewer candidates."""
    query = "SELECT distance FROM watch_candidates WHERE watch = ? ORDER BY 1 LIMIT 1 OFFSET ?"
    row = gallery.database.execute(query, (watch, rank - 1)).fetchone()
    return row[0] if row else math.inf


def alert_count(gallery: GalleryReader, watch: int) -> int:
    query = "SELECT count(*) FROM alerts WHERE watch = ?"
    return gallery.database.execute(query, (watch,)).fetchone()[0]
