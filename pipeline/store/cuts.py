"""Joins and splits of tracks as edits, which `undo_any` reverses like the rest."""

import json
import sqlite3
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pipeline.store.labels import add_pair_label
from pipeline.store.people import Edit, new_person, people_of, set_people, undo_edit
from pipeline.store.sightings import note_sightings

if TYPE_CHECKING:
    from pipeline.store.writer import GalleryWriter

TABLES = """
CREATE TABLE cuts (
    edit INTEGER PRIMARY KEY REFERENCES edits ON DELETE CASCADE,
    earlier INTEGER NOT NULL,
    later INTEGER NOT NULL,  -- the track that a split made or a join absorbed
    joined_at REAL,  -- NULL for a split
    mentions TEXT NOT NULL  -- JSON: the labels, edits and watches of the two, as they were
);
"""

# Tables with a row for each track that an owner mentions.
_OWNERS = {"track_labels": "edit", "edited_tracks": "edit", "watch_probes": "watch"}

type Mentions = dict[str, list[dict[str, Any]]]


def join(gallery: GalleryWriter, edit: int, earlier: int, later: int) -> None:
    """Add a join to the edit that labelled the two the same. All said of either carries over."""
    run, joined_at = gallery.database.execute, gallery.track(later).start
    _record(gallery, edit, earlier, later, joined_at, _mentions(gallery, earlier, later))
    places = [("pair_labels", "a"), ("pair_labels", "b"), ("alerts", "track")]
    for table, column in places + [(table, "track") for table in _OWNERS]:
        run(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?", (earlier, later))
    gallery.join_tracks(earlier, later)
    note_sightings(gallery, [earlier])


def split(gallery: GalleryWriter, track: int, time: float, account: str | None) -> tuple[int, int]:
    """Make a track someone else's from `time` on, and return the edit and the new track.

    Its labels are set aside, since nobody can tell which of the two people they meant.
    """
    later = gallery.split_track(track, time)
    mentions = _mentions(gallery, track, later)
    gallery.database.execute("DELETE FROM pair_labels WHERE a = ?1 OR b = ?1", (track,))
    gallery.database.execute("DELETE FROM track_labels WHERE track = ?", (track,))
    edit = Edit(gallery, "split track", account)
    add_pair_label(edit, track, later, False, "user")
    edit.move({later: new_person(gallery)})
    _record(gallery, edit.id, track, later, None, mentions)
    note_sightings(gallery, [track, later])
    return edit.id, later


def undo_any(gallery: GalleryWriter, edit: int) -> None:
    """Reverse an edit, with the join or split that it made, if any."""
    run = gallery.database.execute
    query = "SELECT earlier, later, joined_at, mentions FROM cuts WHERE edit = ?"
    if not (cut := run(query, (edit,)).fetchone()):
        undo_edit(gallery, edit)
        return
    earlier, later, joined_at, mentions = cut
    (newer,) = run(
        "SELECT max(edit) FROM edited_tracks WHERE edit > ?1 "
        "AND track IN (SELECT track FROM edited_tracks WHERE edit = ?1)",
        (edit,),
    ).fetchone()
    if newer:
        raise ValueError(f"Edit {newer} builds on edit {edit}. Undo that one first.")
    if joined_at is None:
        gallery.join_tracks(earlier, later)
    else:
        gallery.split_track(earlier, joined_at, later)
        set_people(gallery, {later: people_of(gallery, [earlier])[earlier]})
    _restore(gallery.database, earlier, json.loads(mentions))
    undo_edit(gallery, edit)
    note_sightings(gallery, [earlier, later])


def _record(
    gallery: GalleryWriter, edit: int, earlier: int, later: int, at: float | None, old: Mentions
) -> None:
    query = "INSERT INTO cuts VALUES (?, ?, ?, ?, ?)"
    gallery.database.execute(query, (edit, earlier, later, at, json.dumps(old)))


def _mentions(gallery: GalleryWriter, *tracks: int) -> Mentions:
    queries = {table: f"SELECT * FROM {table} WHERE track IN (?1, ?2)" for table in _OWNERS}
    queries["pair_labels"] = (
        "SELECT edit, a, b, same, source FROM pair_labels WHERE a IN (?1, ?2) OR b IN (?1, ?2)"
    )
    cursor = gallery.database.cursor()
    cursor.row_factory = sqlite3.Row
    return {
        table: list(map(dict, cursor.execute(query, tracks))) for table, query in queries.items()
    }


def _restore(database: sqlite3.Connection, earlier: int, mentions: Mentions) -> None:
    database.execute("DELETE FROM pair_labels WHERE a = ?1 OR b = ?1", (earlier,))
    for table, rows in mentions.items():
        for row in rows:
            values = ", ".join(f":{column}" for column in row)
            with suppress(sqlite3.IntegrityError):  # it refers to something since undone or erased
                database.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({values})", row)
    # Only now, since an edit or a watch goes with its last track.
    for table, owner in _OWNERS.items():
        own = {row[owner] for row in mentions[table] if row["track"] == earlier}
        inherited = [(row[owner], earlier) for row in mentions[table] if row[owner] not in own]
        database.executemany(f"DELETE FROM {table} WHERE {owner} = ? AND track = ?", inherited)
