"""The tables of watches, their best candidates and their alerts."""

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
