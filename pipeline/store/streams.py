"""How far each worker's stream of batches has been stored, so that none is stored twice."""

TABLES = """
CREATE TABLE streams (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL UNIQUE REFERENCES recordings ON DELETE CASCADE,
    state BLOB NOT NULL  -- a StreamState, as MessagePack
);
"""
