"""format-1.zip holds a site that version 0.1 made from simulated footage, and its answers."""

import json
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from pipeline import Site, export_mot, search
from pipeline.forgetting import forget_expired


@pytest.fixture
def old(tmp_path):
    with ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(tmp_path)
    return Site(tmp_path / "site")


def sql(site, statement):
    with closing(sqlite3.connect(site.folder / "gallery.sqlite")) as database, database:
        return database.execute(statement).fetchall()


def assert_whole(site):
    answers = json.loads((site.folder.parent / "answers.json").read_text())
    tracks = site.tracks()
    fields = answers["tracks"][0]
    assert [{key: getattr(one, key) for key in fields} for one in tracks] == answers["tracks"]
    for track in tracks:
        key = str(track.id)
        assert [list(crop.shape) for crop in site.crops(track.id)] == answers["crop_shapes"][key]
        assert search(site, track=track.id)[0].track.id == answers["best_match"][key]
    for camera, file in export_mot(site, site.folder.parent / "again").items():
        assert file.read_text() == (site.folder.parent / "mot" / f"{camera}.txt").read_text()
    assert sql(site, "PRAGMA integrity_check") == [("ok",)]
    assert sql(site, "PRAGMA foreign_key_check") == []


def test_it_opens_whole_when_it_is_first_read(old, check_sums, stock):
    jpegs = sql(old, "SELECT id, jpeg, vector FROM crops")
    assert_whole(old)
    check_sums(old)
    assert sql(old, "SELECT id, jpeg, vector FROM crops") == jpegs
    assert [track.direction for track in old.tracks()] == ["right", "left"] * 2
    tables = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert sql(old, tables) == sql(stock.site, tables)
    assert search(old, image=old.crops(3)[0], cameras=["lobby"])[0].track.id == 2


def test_it_opens_whole_when_it_is_first_written_and_uses_no_id_again(old, stock):
    sql(old, "UPDATE sqlite_sequence SET seq = 70 WHERE name = 'tracks'")
    with old.writing() as gallery:
        assert_whole(old)
        assert stock.visit(gallery, gallery.crop_vectors(1), "yard") == 71


def test_several_may_open_it_at_once(old):
    with ThreadPoolExecutor(4) as pool:
        assert [len(tracks) for tracks in pool.map(lambda _: old.tracks(), range(4))] == [4] * 4


def test_a_kill_halfway_loses_nothing(old):
    dying = f"""
import os
from pipeline import Site
from pipeline.store import migration

def die(database):
    database.execute("PRAGMA cache_size = 1")  # so that the unfinished work reaches the disk
    database.execute("UPDATE crops SET vector = zeroblob(99999)")
    os.kill(os.getpid(), 9)

migration.summarise_all = die
Site({str(old.folder)!r}).tracks()
"""
    assert subprocess.run([sys.executable, "-c", dying]).returncode == -signal.SIGKILL
    assert (old.folder / "gallery.sqlite-wal").stat().st_size > 200_000
    assert sql(old, "PRAGMA user_version") == [(1,)]
    assert_whole(old)


def test_its_recordings_are_not_taken_to_be_simultaneous_and_nothing_expires(old):
    sql(old, "UPDATE tracks SET stored_at = 0")
    assert forget_expired(old) == 0
    gate, lobby, *_ = old.tracks()
    assert gate.timeline != lobby.timeline
    assert gate.started_at is None
    assert old.settings_file.stat().st_mode & 0o077 == 0
