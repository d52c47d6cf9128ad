"""Zeroing the bytes of an SQLite file that hold no row: one read of it, and few writes.

No SQL statement does that, short of writing the whole file anew, so this follows the file format
(sqlite.org/fileformat2.html). It writes only when every page has been accounted for exactly once,
and only where SQLite never looks, so readers carry on and a kill at any moment harms nothing.

It runs as a script, because a process that closes a file loses all SQLite's locks on it.
"""

import os
import sqlite3
import sys
from array import array
from collections.abc import Iterable
from pathlib import Path
from struct import unpack_from

INDEX_BRANCH, TABLE_BRANCH, INDEX_LEAF, TABLE_LEAF = 2, 5, 10, 13
LOCK_BYTE = 2**30  # the page that holds it is never used
UNREACHED, DUE, READ = range(3)


class Survey:
    """Finds the unused stretches that are not zero yet: `starts` and `lengths`, in the file."""

    def __init__(self, file: int, roots: Iterable[int]) -> None:
        self.starts, self.lengths = array("q"), array("l")
        size, reserved, pages, first_trunk = unpack_from(">16xH2xB7xII", os.pread(file, 36, 0))
        self._file, self._size, self._usable = file, size, size - reserved
        self._zeros = bytes(size)
        self._states = bytearray([READ]) + bytes(pages)  # pages count from 1
        if pages > LOCK_BYTE // size:
            self._reach([LOCK_BYTE // size + 1], READ)
        self._free_list(first_trunk)
        self._reach([1, *roots], DUE)
        while DUE in self._states:  # in sweeps from start to end, which a disk reads fastest
            number = 0
            while (number := self._states.find(DUE, number)) > 0:
                self._states[number] = READ
                self._tree_page(number)
        if UNREACHED in self._states or os.fstat(file).st_size != pages * size:
            raise ValueError("some pages belong to no table")

    def _reach(self, numbers: Iterable[int], state: int) -> None:
        for number in numbers:
            if self._states[number] != UNREACHED:
                raise ValueError(f"page {number} is used twice")
            self._states[number] = state

    def _read(self, number: int) -> bytes:
        return os.pread(self._file, self._usable, (number - 1) * self._size)

    def _note(self, number: int, unused: bytes, start: int) -> None:
        if not self._zeros.startswith(unused):
            self.starts.append((number - 1) * self._size + start)
            self.lengths.append(len(unused))

    def _free_list(self, trunk: int) -> None:
        while trunk:
            page = self._read(trunk)
            following, count = unpack_from(">II", page)
            leaves, end = unpack_from(f">{count}I", page, 8), 8 + 4 * count
            self._reach([trunk, *leaves], READ)
            self._note(trunk, page[end:], end)
            for leaf in leaves:
                self._note(leaf, self._read(leaf), 0)
            trunk = following

    def _tree_page(self, number: int) -> None:
        page, header = self._read(number), 100 if number == 1 else 0
        kind, hole, count, content = unpack_from(">BHHH", page, header)
        is_branch = kind in (INDEX_BRANCH, TABLE_BRANCH)
        pointers = header + (12 if is_branch else 8)
        cells, gap = unpack_from(f">{count}H", page, pointers), pointers + 2 * count
        known = is_branch or kind in (INDEX_LEAF, TABLE_LEAF)
        if not (known and gap <= content <= min(cells, default=content)):
            raise ValueError(f"page {number} is damaged")
        self._note(number, page[gap:content], gap)
        while hole:
            following, length = unpack_from(">HH", page, hole)
            end = hole + length
            if hole < content or 0 < following <= end or any(hole <= at < end for at in cells):
                raise ValueError(f"page {number} is damaged")
            self._note(number, page[hole + 4 : end], hole + 4)
            hole = following
        if is_branch:
            self._reach((unpack_from(">I", page, at)[0] for at in (*cells, header + 8)), DUE)
            cells = tuple(at + 4 for at in cells)
        if kind != TABLE_BRANCH:
            most = self._usable - 35 if kind == TABLE_LEAF else (self._usable - 12) * 64 // 255 - 23
            for at in cells:
                if page[at] > 127:  # its length takes more than one byte
                    self._long_cell(page, at, most, has_rowid=kind == TABLE_LEAF)

    def _long_cell(self, page: bytes, at: int, most: int, has_rowid: bool) -> None:
        """A row of over `most` bytes runs on in a chain of pages, and may not fill the last."""
        length, at = _varint(page, at)
        if length <= most:
            return
        if has_rowid:
            _, at = _varint(page, at)
        room, least = self._usable - 4, (self._usable - 12) * 32 // 255 - 23
        here = least + (length - least) % room
        here = here if here <= most else least
        (number,) = unpack_from(">I", page, at + here)
        for left in range(length - here, 0, -room):
            self._reach([number], READ)
            page = self._read(number)
            self._note(number, page[4 + left :], 4 + left)
            (number,) = unpack_from(">I", page)
        if number:
            raise ValueError(f"a row runs on to page {number}, past its end")


def _varint(page: bytes, start: int) -> tuple[int, int]:
    """A number of one to nine bytes, and where it ends."""
    value = 0
    for at in range(start, start + 8):
        value = value << 7 | page[at] & 127
        if page[at] < 128:
            return value, at + 1
    return value << 8 | page[start + 8], start + 9


def main(path: str) -> None:
    database = sqlite3.connect(path, isolation_level=None)
    # With this lock and an empty log, nothing can change the file, even if our caller is killed.
    database.execute("BEGIN IMMEDIATE")
    if Path(f"{path}-wal").stat().st_size:
        raise ValueError("its write-ahead log is not empty")
    roots = database.execute("SELECT rootpage FROM sqlite_schema WHERE rootpage > 0")
    file = os.open(path, os.O_RDWR)
    survey = Survey(file, [root for (root,) in roots])
    for start, length in zip(survey.starts, survey.lengths, strict=True):
        if os.pwrite(file, bytes(length), start) != length:
            raise OSError("its disk is full")
    os.fsync(file)
    os._exit(0)  # closing the connection could checkpoint, which only the site's writer may


if __name__ == "__main__":
    main(sys.argv[1])
