"""What users, truth files and models have said about tracks. Every answer is kept."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from pipeline.store.people import Edit
from pipeline.store.reader import GalleryReader
from reid.groups import Groups

SOURCES = ("user", "truth", "model")

# A track label without an identity marks a false detection.
TABLES = """
CREATE TABLE pair_labels (
    id INTEGER PRIMARY KEY,
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    a INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    b INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    same INTEGER NOT NULL,
    source TEXT NOT NULL
);
CREATE INDEX pair_labels_by_edit ON pair_labels (edit);
CREATE INDEX pair_labels_by_a ON pair_labels (a);
CREATE INDEX pair_labels_by_b ON pair_labels (b);
CREATE TABLE track_labels (
    track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    identity INTEGER,
    source TEXT NOT NULL,
    PRIMARY KEY (track, edit)
) WITHOUT ROWID;
CREATE INDEX track_labels_by_edit ON track_labels (edit);
CREATE INDEX track_labels_by_identity ON track_labels (identity);
"""

LABELLED_TRACKS = (
    "SELECT a FROM pair_labels UNION SELECT b FROM pair_labels UNION SELECT track FROM track_labels"
)


@dataclass(frozen=True)
class PairLabel:
    edit: int
    a: int
    b: int
    same: bool
    source: str


@dataclass(frozen=True)
class Labels:
    """Some sources' labels and all that follows from them. In a contradiction the newest wins.

    Attributes:
        identities: A number for each labelled track, shared by those labelled the same person: the
            identity that they were given, or else a higher number. Tracks with two numbers may
            still be one person, unless `same` says that they are not.
        sources: The source of each labelled track's newest label.
        pairs: Every answer about a pair, oldest first.
    """

    identities: dict[int, int]
    false_detections: set[int]
    sources: dict[int, str]
    pairs: list[PairLabel]
    groups: Groups

    def same(self, a: int, b: int) -> bool | None:
        """Whether two tracks are one person, or None if the labels leave that open."""
        return self.groups.same(a, b)


def check_source(source: str) -> None:
    if source not in SOURCES:
        raise ValueError(f"Labels do not come from {source!r}. Use one of {', '.join(SOURCES)}.")


def read_labels(gallery: GalleryReader, sources: Collection[str] = SOURCES) -> Labels:
    for source in sources:
        check_source(source)
    rows = gallery.database.execute(
        "SELECT edit, id, a, b, same, source FROM pair_labels UNION ALL "
        "SELECT edit, 0, track, NULL, identity, source FROM track_labels ORDER BY 1 DESC, 2 DESC"
    ).fetchall()
    rows = [row for row in rows if row[-1] in sources]
    false = {track for _, _, track, _, answer, _ in rows if answer is None}
    groups, pairs, source_of = Groups(), [], dict[int, str]()
    for edit, _, a, b, answer, source in rows:
        if b is not None:
            pairs.append(PairLabel(edit, a, b, bool(answer), source))
        if answer is None:
            source_of.setdefault(a, source)
        elif a not in false and b not in false:
            source_of.setdefault(a, source)
            if b is None:
                groups.tag(a, answer)
            else:
                source_of.setdefault(b, source)
                (groups.join if answer else groups.separate)(a, b)
    tags = {track: groups.tag_of(track) for track in sorted(source_of.keys() - false)}
    highest = max([0, *filter(None, tags.values())])
    identities = {
        track: highest + groups.leader(track) if tag is None else tag for track, tag in tags.items()
    }
    return Labels(identities, false, source_of, pairs[::-1], groups)


def labelled_identities(
    gallery: GalleryReader, sources: Collection[str] = SOURCES
) -> dict[int, int]:
    """`Labels.identities`: who is who by the labels alone, without the linker's guesses."""
    return read_labels(gallery, sources).identities


def add_pair_label(edit: Edit, a: int, b: int, same: bool, source: str) -> None:
    edit.pin([a, b])
    query = "INSERT INTO pair_labels VALUES (NULL, ?, ?, ?, ?, ?)"
    edit.gallery.database.execute(query, (edit.id, a, b, same, source))


def add_track_labels(edit: Edit, identities: Mapping[int, int | None], source: str) -> None:
    edit.pin(identities)
    edit.gallery.database.executemany(
        "INSERT INTO track_labels VALUES (?, ?, ?, ?)",
        [(track, edit.id, identity, source) for track, identity in identities.items()],
    )
