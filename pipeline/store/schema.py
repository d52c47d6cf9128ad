"""The gallery's tables. Times are seconds into a recording; `messages` lays out the blobs."""

VERSION = 2
BLOCK_TRACKS = 2048
IN_LIST = "IN (SELECT value FROM json_each(?))"  # its parameter is a JSON list
MISCOUNTED = "crop_count > 0 AND (period IS NULL) != (marked_false OR scenery)"

_OUTDATE_BLOCK = f"""
INSERT INTO blocks (id, revision) VALUES ({{}} / {BLOCK_TRACKS}, random())
ON CONFLICT (id) DO UPDATE SET revision = random(), rows = NULL, centres = NULL, codes = NULL;
"""

TABLES = f"""
CREATE TABLE gallery (  -- one row
    fingerprint TEXT NOT NULL DEFAULT '',  -- of the matcher that made every vector here
    revision INTEGER NOT NULL DEFAULT 0,  -- counts the changes to `periods`
    wipe INTEGER NOT NULL DEFAULT 0  -- what is still to do about erased bytes: see `wiping`
);
INSERT INTO gallery DEFAULT VALUES;

CREATE TABLE cameras (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    crop_count INTEGER NOT NULL DEFAULT 0,
    track_count INTEGER NOT NULL DEFAULT 0,
    vector_sum BLOB  -- float64, over the crops of the camera's tracks
);
CREATE TABLE periods (  -- the same sums for each stretch of time, since the light changes
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    camera TEXT NOT NULL REFERENCES cameras (name),
    timeline INTEGER NOT NULL,
    number INTEGER NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    crop_count INTEGER NOT NULL DEFAULT 0,
    track_count INTEGER NOT NULL DEFAULT 0,
    vector_sum BLOB,
    UNIQUE (camera, timeline, number)
);
CREATE INDEX periods_by_revision ON periods (revision);

CREATE TABLE recordings (  -- a file, a clip of one, or one connection to a live camera
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    camera TEXT NOT NULL REFERENCES cameras (name),
    source TEXT NOT NULL,
    signature TEXT NOT NULL,
    frames INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0,
    timeline INTEGER NOT NULL,  -- moments compare within one timeline; 0 is the wall clock
    origin REAL NOT NULL,  -- the moment of the first frame
    length REAL,  -- of the whole file
    live INTEGER NOT NULL DEFAULT 0,
    clip_offset REAL NOT NULL DEFAULT 0,
    clip_duration REAL,
    UNIQUE (camera, signature, clip_offset)
);

CREATE TABLE tracks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    first_seen REAL,
    last_seen REAL,
    stored_at REAL NOT NULL,  -- Unix time
    crop_count INTEGER NOT NULL DEFAULT 0,
    period INTEGER,  -- whose sums hold its crops; NULL while it is hidden
    person INTEGER,
    direction TEXT NOT NULL DEFAULT 'still',
    ended INTEGER NOT NULL DEFAULT 0,
    marked_false INTEGER NOT NULL DEFAULT 0,  -- by a label
    scenery INTEGER NOT NULL DEFAULT 0,  -- all its tracklets are
    hidden INTEGER AS (marked_false OR scenery)
);
CREATE INDEX tracks_by_recording ON tracks (recording);
CREATE INDEX tracks_by_person ON tracks (person);
CREATE INDEX tracks_by_age ON tracks (stored_at);
CREATE INDEX open_tracks ON tracks (recording) WHERE ended = 0;
CREATE INDEX miscounted_tracks ON tracks (id) WHERE {MISCOUNTED};
CREATE TABLE track_vectors (  -- apart, so that listing tracks does not read them
    track INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE,
    vector BLOB NOT NULL  -- the mean of its crops' vectors
);

CREATE TABLE tracklets (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    number INTEGER NOT NULL,  -- the id that the camera's tracker gave it
    track INTEGER REFERENCES tracks ON DELETE CASCADE,  -- NULL until association decides
    first_seen REAL NOT NULL,
    last_seen REAL NOT NULL,
    stored_at REAL NOT NULL,
    scenery INTEGER NOT NULL DEFAULT 0,
    UNIQUE (recording, number)
);
CREATE INDEX tracklets_by_track ON tracklets (track, first_seen);
CREATE TABLE paths (
    id INTEGER PRIMARY KEY,  -- in order of time within a tracklet
    tracklet INTEGER NOT NULL REFERENCES tracklets ON DELETE CASCADE,
    rows BLOB NOT NULL
);
CREATE INDEX paths_by_tracklet ON paths (tracklet);
CREATE TABLE crops (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tracklet INTEGER NOT NULL REFERENCES tracklets ON DELETE CASCADE,
    track INTEGER,  -- its tracklet's
    frame INTEGER NOT NULL,
    time REAL NOT NULL,
    quality REAL NOT NULL,
    vector BLOB NOT NULL,
    jpeg BLOB NOT NULL
);
CREATE INDEX crops_by_tracklet ON crops (tracklet);
CREATE INDEX crops_by_track ON crops (track, time);

CREATE TABLE blocks (  -- the search index: see `blocks`
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    rows BLOB,
    centres BLOB,
    codes BLOB
);
CREATE INDEX unpacked_blocks ON blocks (id) WHERE rows IS NULL;
CREATE TRIGGER track_changed AFTER UPDATE OF
    first_seen, last_seen, crop_count, period, direction, marked_false, scenery ON tracks
BEGIN {_OUTDATE_BLOCK.format("new.id")} END;
CREATE TRIGGER track_deleted AFTER DELETE ON tracks
BEGIN {_OUTDATE_BLOCK.format("old.id")} END;
"""
