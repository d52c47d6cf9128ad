"""Wiping in place, on files full of rows that have moved, against SQLite's own checks."""

import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from pipeline.store import scrubbing, wiping

TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE gallery (wipe);
INSERT INTO gallery VALUES (0);
CREATE TABLE plain (id INTEGER PRIMARY KEY, body BLOB);
CREATE INDEX by_body ON plain (body);
CREATE TABLE keyed (id, body, PRIMARY KEY (id)) WITHOUT ROWID;
"""


class Churned:
    """A file whose rows each repeat a mark of their own, and have come and gone at random."""

    def __init__(self, folder, settings, seed=0):
        self.folder, self.path = folder, folder / "churned.sqlite"
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript(f"{settings}; {TABLES} BEGIN")
        self.kept, self.gone, draw = {}, [], random.Random(seed)
        # Among them every length near those at which a row spills into another page.
        lengths = [*range(985, 1005), *range(4045, 4065), *range(8140, 8160), 20_000, 70_000]
        for length in draw.sample(lengths + [draw.randrange(16, 500) for _ in range(900)], 962):
            key, mark = draw.randrange(-(2**62), 2**62) >> draw.choice([0, 30]), draw.randbytes(8)
            self.kept[key] = (mark * length)[:length]
            for table in ("plain", "keyed"):
                self.database.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, self.kept[key]))
        for key in draw.sample([*self.kept], 200):
            self.gone.append(self.kept.pop(key)[:8])
            for table in ("plain", "keyed"):
                self.database.execute(f"DELETE FROM {table} WHERE id = ?", (key,))
        self.database.execute("COMMIT")

    def wipe(self, due=wiping.SCRUB):
        self.database.execute("UPDATE gallery SET wipe = ?", (due,))
        wiping.wipe(self.database)

    def check_rows(self):
        with closing(sqlite3.connect(self.path)) as fresh:
            assert fresh.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            for table in ("plain", "keyed"):
                assert dict(fresh.execute(f"SELECT * FROM {table}")) == self.kept

    def free_pages(self):
        return self.database.execute("PRAGMA freelist_count").fetchone()[0]


@pytest.fixture
def churn(tmp_path):
    made = SimpleNamespace()

    def make(settings="PRAGMA secure_delete = ON", seed=0):
        made.file = Churned(tmp_path, settings, seed)
        return made.file

    yield make
    made.file.database.close()


@pytest.mark.parametrize("page_size", [1024, 4096])
@pytest.mark.parametrize("secure", ["ON", "OFF"])
def test_deleted_rows_go_and_the_rest_is_untouched(churn, found_in, caplog, page_size, secure):
    file = churn(f"PRAGMA page_size = {page_size}; PRAGMA secure_delete = {secure}")
    file.wipe(wiping.EMPTY_LOG)
    assert found_in(file, file.gone)  # which is why emptying the log is not enough
    free = file.free_pages()
    file.wipe()
    assert not found_in(file, file.gone)
    assert (file.free_pages(), caplog.text) == (free, "")
    file.check_rows()


def test_the_writer_does_not_bring_old_bytes_back_from_its_cache(churn, found_in):
    file = churn("PRAGMA secure_delete = OFF; PRAGMA cache_size = 10000")
    file.wipe()
    for key, body in file.kept.items():
        file.kept[key] = body[:-1] + b"x"
        for table in ("plain", "keyed"):
            file.database.execute(
                f"UPDATE {table} SET body = ? WHERE id = ?", (file.kept[key], key)
            )
    assert not found_in(file, file.gone)
    file.check_rows()


def test_a_file_that_is_largely_free_shrinks(churn, found_in):
    file = churn()
    file.wipe()
    size = file.path.stat().st_size
    file.database.execute("DELETE FROM plain")
    file.wipe()
    assert file.path.stat().st_size < size / 2
    assert not found_in(file, file.gone)


def test_a_file_with_unknown_pages_is_written_anew(churn, found_in, caplog):
    file = churn("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA secure_delete = OFF")
    file.wipe()
    assert "some pages belong to no table" in caplog.text
    assert not found_in(file, file.gone)
    file.check_rows()


def test_nothing_is_zeroed_while_the_log_holds_newer_pages(churn):
    file = churn()
    script = subprocess.run([sys.executable, "-I", scrubbing.__file__, file.path], stderr=-1)
    assert b"log is not empty" in script.stderr
    file.check_rows()


@pytest.mark.parametrize(
    ("place", "damage"), [(0, b"\x07"), (5, b"\x0f\xff"), (8, b"\x00\x00\x00\x02")]
)
def test_a_damaged_page_is_refused(churn, place, damage):
    file = churn()
    roots = dict(file.database.execute("SELECT name, rootpage FROM sqlite_schema"))
    file.database.close()
    with file.path.open("r+b") as opened:
        assert scrubbing.Survey(opened.fileno(), roots.values()).starts
        os.pwrite(opened.fileno(), damage, 4096 * (roots["plain"] - 1) + place)
        with pytest.raises(ValueError, match=r"is damaged|used twice"):
            scrubbing.Survey(opened.fileno(), roots.values())
