"""Who each track is, and the edits that users made to that."""

import math
import time
from collections.abc import Iterable, Mapping
from itertools import islice

from pipeline.store.reader import GalleryReader, as_list
from pipeline.store.schema import IN_LIST
from pipeline.store.track import NotFound

# A person is the tracks with one `tracks.person`. An edit lists every track that it touched, with
# what to put back, and the linker leaves those that it `pinned` alone. A name is erased with the
# person's last track.
TABLES = """
CREATE TABLE last_person (id INTEGER NOT NULL);
INSERT INTO last_person VALUES (0);
CREATE TABLE names (person INTEGER PRIMARY KEY, name TEXT NOT NULL, note TEXT NOT NULL);
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    action TEXT NOT NULL,
    account TEXT,
    made_at REAL NOT NULL
);
CREATE TABLE edited_tracks (
    track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    pinned INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    person INTEGER,
    marked_false INTEGER NOT NULL,
    PRIMARY KEY (track, edit)
) WITHOUT ROWID;
CREATE INDEX edited_tracks_by_edit ON edited_tracks (edit);
CREATE TABLE edited_names (
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    person INTEGER NOT NULL,
    name TEXT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (edit, person)
);
CREATE TRIGGER name_follows_tracks AFTER DELETE ON tracks
WHEN NOT EXISTS (SELECT 1 FROM tracks WHERE person = OLD.person)
BEGIN DELETE FROM names WHERE person = OLD.person; END;
CREATE TRIGGER edit_follows_tracks AFTER DELETE ON edited_tracks
WHEN NOT EXISTS (SELECT 1 FROM edited_tracks WHERE edit = OLD.edit)
BEGIN DELETE FROM edits WHERE id = OLD.edit; END;
"""

# When the tracks that were named have expired, the oldest of the rest holds the name in place.
PINNED = """(
    EXISTS (SELECT 1 FROM edited_tracks WHERE track = tracks.id AND pinned)
    OR EXISTS (SELECT 1 FROM names WHERE person = tracks.person)
    AND tracks.id IS (
        SELECT id FROM tracks AS own WHERE person = tracks.person AND NOT hidden ORDER BY id LIMIT 1
    )
    AND NOT EXISTS (
        SELECT 1 FROM tracks AS own JOIN edited_tracks ON track = id
        WHERE own.person = tracks.person AND pinned
    )
)"""
UNNAMED = ("", "")


def tracks_of(gallery: GalleryReader, person: int) -> list[int]:
    query = "SELECT id FROM tracks WHERE person = ? ORDER BY id"
    if not (
        0 < person < 2**63 and (rows := gallery.database.execute(query, (int(person),)).fetchall())
    ):
        raise NotFound(
            f"The site has no person {person}. `retrace tracks` shows who each track is."
        )
    return [track for (track,) in rows]


def people_of(gallery: GalleryReader, tracks: Iterable[int]) -> dict[int, int | None]:
    query = f"SELECT id, person FROM tracks WHERE id {IN_LIST}"
    return dict(gallery.database.execute(query, (as_list(tracks),)))


def is_marked_false(gallery: GalleryReader, track: int) -> bool:
    query = "SELECT marked_false FROM tracks WHERE id = ?"
    return bool(gallery.database.execute(query, (track,)).fetchone()[0])


def count_people(gallery: GalleryReader) -> tuple[int, int]:
    """The number of tracks that have a person, and of people."""
    query = "SELECT count(person), count(DISTINCT person) FROM tracks"
    return gallery.database.execute(query).fetchone()


def latest_people(
    gallery: GalleryReader, limit: int, before: int | None, name: str | None
) -> list[int]:
    run, below = gallery.database.execute, math.inf if before is None else float(before)
    if name is None:
        found = run("SELECT DISTINCT person FROM tracks WHERE person < ? ORDER BY 1 DESC", (below,))
        return [person for (person,) in islice(found, limit)]
    named = run("SELECT person, name FROM names WHERE person < ? ORDER BY 1 DESC", (below,))
    return [person for person, its in named if its and name.casefold() in its.casefold()][:limit]


def names(gallery: GalleryReader, people: Iterable[int | None]) -> dict[int, tuple[str, str]]:
    """The name and the note of those who have either."""
    query = f"SELECT person, name, note FROM names WHERE person {IN_LIST}"
    rows = gallery.database.execute(query, (as_list(filter(None, people)),))
    return {person: (name, note) for person, name, note in rows}


def new_person(gallery: GalleryReader) -> int:
    query = "UPDATE last_person SET id = id + 1 RETURNING id"
    return gallery.database.execute(query).fetchall()[0][0]


def set_people(gallery: GalleryReader, people: Mapping[int, int | None]) -> None:
    """Give tracks to people. Whoever is then without tracks loses their name."""
    gallery.database.executemany(
        "UPDATE tracks SET person = ?2 WHERE id = ?1 AND person IS NOT ?2", people.items()
    )
    gallery.database.execute(
        "DELETE FROM names WHERE NOT EXISTS (SELECT 1 FROM tracks WHERE person = names.person)"
    )


def erase_earlier_names(gallery: GalleryReader, losers: Iterable[int | None]) -> None:
    """Clear the undo history of who is gone, now that these people have had tracks deleted.

    Anyone else without tracks keeps their names there while an undo could give them one back.
    """
    gallery.database.execute(
        "DELETE FROM edited_names "
        "WHERE NOT EXISTS (SELECT 1 FROM tracks WHERE person = edited_names.person) "
        f"AND (person {IN_LIST} OR person NOT IN "
        "(SELECT person FROM edited_tracks WHERE changed AND person IS NOT NULL))",
        (as_list(filter(None, losers)),),
    )


class Edit:
    """Changes to people, recorded as they are made so that `undo_edit` can reverse them."""

    def __init__(self, gallery: GalleryReader, action: str, account: str | None) -> None:
        self.gallery = gallery
        self._run = gallery.database.execute
        query = "INSERT INTO edits VALUES (NULL, ?, ?, ?) RETURNING id"
        self.id: int = self._run(query, (action, account, time.time())).fetchall()[0][0]

    def pin(self, tracks: Iterable[int]) -> None:
        """Keep the linker from giving these tracks to anyone else."""
        self._record(tracks, "pinned")

    def move(self, people: Mapping[int, int | None]) -> None:
        """`set_people`, so that the tracks and any lost names can be put back."""
        before = people_of(self.gallery, people)
        self._record((track for track in people if people[track] != before[track]), "changed")
        named = names(self.gallery, before.values())
        set_people(self.gallery, people)
        for person in named.keys() - names(self.gallery, named).keys():
            self._record_name(person, *named[person])

    def mark_false(self, track: int) -> None:
        self._record([track], "changed")
        self.move({track: None})
        self._run("UPDATE tracks SET marked_false = 1 WHERE id = ?", (track,))

    def name(self, person: int, name: str, note: str) -> None:
        self._record_name(person, *names(self.gallery, [person]).get(person, UNNAMED))
        _set_name(self.gallery, person, name, note)

    def _record_name(self, person: int, name: str, note: str) -> None:
        query = "INSERT OR IGNORE INTO edited_names VALUES (?, ?, ?, ?)"
        self._run(query, (self.id, person, name, note))

    def _record(self, tracks: Iterable[int], flag: str) -> None:
        listed = as_list(tracks)
        self._run(
            "INSERT OR IGNORE INTO edited_tracks SELECT id, ?, 0, 0, person, marked_false "
            f"FROM tracks WHERE id {IN_LIST}",
            (self.id, listed),
        )
        query = f"UPDATE edited_tracks SET {flag} = 1 WHERE edit = ? AND track {IN_LIST}"
        self._run(query, (self.id, listed))


def undo_edit(gallery: GalleryReader, edit: int) -> None:
    """Put back what an edit changed, and drop its labels and pins."""
    run = gallery.database.execute
    if not (0 < edit < 2**63 and run("SELECT 1 FROM edits WHERE id = ?", (edit,)).fetchone()):
        raise NotFound(f"The site has no edit {edit}. It may have been undone already.")
    (later,) = run(
        "SELECT max(edit) FROM (SELECT track, edit FROM edited_tracks WHERE track IN "
        "(SELECT track FROM edited_tracks WHERE edit = ?1 AND changed) "
        "UNION ALL SELECT person, edit FROM edited_names WHERE person IN "
        "(SELECT person FROM edited_names WHERE edit = ?1)) WHERE edit > ?1",
        (edit,),
    ).fetchone()
    if later:
        raise ValueError(f"Edit {later} builds on edit {edit}. Undo that one first.")
    run(
        "UPDATE tracks SET person = old.person, marked_false = old.marked_false "
        "FROM edited_tracks AS old WHERE edit = ? AND changed AND track = tracks.id",
        (edit,),
    )
    for row in run(
        "SELECT person, name, note FROM edited_names WHERE edit = ?", (edit,)
    ).fetchall():
        _set_name(gallery, *row)
    run("DELETE FROM edits WHERE id = ?", (edit,))


def _set_name(gallery: GalleryReader, person: int, name: str, note: str) -> None:
    run = gallery.database.execute
    run("DELETE FROM names WHERE person = ?", (person,))
    if name or note:
        run(
            "INSERT INTO names SELECT person, ?, ? FROM tracks WHERE person = ? LIMIT 1",
            (name, note, person),
        )
