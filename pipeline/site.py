"""A site: one folder with its settings, its gallery and the matcher in use."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from pipeline.progress import Progress, no_progress
from pipeline.settings import Settings, read_settings, settings_template
from pipeline.store import GalleryReader, GalleryWriter, Time, Track, TrackFilter
from pipeline.store.database import connect, format_of
from pipeline.store.schema import VERSION
from reid import Matcher
from reid.atomic import replacing, write_atomically

log = logging.getLogger(__name__)

SETTINGS_FILE = "site.toml"
PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700


class SiteBusy(BlockingIOError):
    """Another process or thread is the site's writer."""


def default_matcher() -> Matcher:
    """What a new site uses."""
    return Matcher("embedder")


class Site:
    """Opens the site in a folder. `Site.create` makes one, and `pipeline.run` fills it.

    Calls that take a site take its folder too.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.settings_file = self.folder / SETTINGS_FILE
        self.matcher_file = self.folder / "matcher.zip"
        self._gallery_file = self.folder / "gallery.sqlite"
        try:
            self.settings_file.stat()  # is_file() would also deny a site that is someone else's
        except FileNotFoundError, NotADirectoryError:
            raise FileNotFoundError(
                f"{folder} is not a site: it has no {SETTINGS_FILE}. "
                f"`retrace run VIDEO... --site {folder}` makes one."
            ) from None
        except PermissionError:
            raise PermissionError(f"You may not open {folder}. Run this as its owner.") from None

    @classmethod
    def create(cls, folder: str | os.PathLike[str]) -> Self:
        """Make a site with default settings. Only its owner can read its files."""
        settings_file = Path(folder, SETTINGS_FILE)
        if settings_file.exists():
            raise FileExistsError(f"{folder} is a site already. Edit {settings_file} to change it.")
        if Path(folder).is_file():
            raise NotADirectoryError(f"{folder} is a file. Name a folder for the site.")
        Path(folder).mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        if not any(Path(folder).iterdir()):  # one that holds other things is not ours to close
            _make_private(Path(folder), PRIVATE_FOLDER)
        write_atomically(settings_file, settings_template(), PRIVATE_FILE)
        return cls(folder)

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def settings(self) -> Settings:
        return read_settings(self.settings_file)

    def tracks(
        self,
        cameras: Sequence[str] = (),
        since: Time | None = None,
        until: Time | None = None,
        direction: str | None = None,
        person: int | None = None,
        hidden: bool = False,
        last: int | None = None,
    ) -> list[Track]:
        """The tracks that pass a `TrackFilter` of these arguments, or the `last` few of them."""
        wanted = TrackFilter(cameras, since, until, direction, person, hidden)
        with self.reading() as gallery:
            return gallery.tracks(wanted, last, newest_first=True)[::-1]

    def track_pages(self, wanted: TrackFilter, size: int = 2000) -> Iterator[list[Track]]:
        """All such tracks, `size` at a time. A slow consumer holds up no erasure."""
        last = 0
        while True:
            with self.reading() as gallery:
                page = gallery.tracks(wanted, size, after=last)
            if page:
                yield page
            if len(page) < size:
                return
            last = page[-1].id

    def crops(self, track: int) -> list[np.ndarray]:
        """The stored crops of a track, as RGB arrays in order of time."""
        with self.reading() as gallery:
            return gallery.crops(gallery.track(track).id)

    def use_matcher(self, matcher: Matcher, progress: Progress = no_progress) -> None:
        """Keep this matcher in the site, and describe the stored crops with it."""
        with self.writing(matcher, progress):
            pass

    @contextmanager
    def reading(self) -> Iterator[GalleryReader]:
        """One snapshot of the gallery. An erasure cannot be completed until it is closed."""
        if not self._gallery_file.exists():
            raise FileNotFoundError(f"{self.folder} has no tracks yet. `retrace run` adds them.")
        with connect(self._gallery_file, writable=False) as database:
            for attempt in count():
                if format_of(database) == VERSION:
                    break
                try:
                    with self._as_writer():
                        pass
                except SiteBusy:
                    if not attempt:
                        log.warning("Waiting for another program to upgrade or let go of the site.")
                    time.sleep(0.1)
            database.execute("BEGIN")
            yield GalleryReader(database)

    @contextmanager
    def writing(
        self, matcher: Matcher | None = None, progress: Progress = no_progress
    ) -> Iterator[GalleryWriter]:
        """Become the site's one writer, with vectors that agree with its matcher file."""
        with self._as_writer() as gallery:
            if matcher or not self.matcher_file.exists():
                # Searches go on with the old file and vectors until both are replaced. The
                # default is saved too, so that a later default leaves the site alone.
                with replacing(self.matcher_file, PRIVATE_FILE) as draft:
                    (matcher or default_matcher()).save(draft)
                    gallery.describe_with(Matcher.load(draft), progress)
            else:
                gallery.describe_with(Matcher.load(self.matcher_file), progress)
            yield gallery

    @contextmanager
    def _as_writer(self) -> Iterator[GalleryWriter]:
        try:
            lock = FileLock(self.folder / ".lock", mode=PRIVATE_FILE).acquire(blocking=False)
        except Timeout:
            raise SiteBusy(f"Another run is writing to {self.folder}. Let it finish.") from None
        with lock:
            if not self._gallery_file.exists():
                self._create_gallery()
            with connect(self._gallery_file, writable=True, upgrading=self._upgrading) as database:
                gallery = GalleryWriter(database)
                gallery.tidy()
                yield gallery

    def _upgrading(self) -> None:
        log.warning("Upgrading %s to format %d. That happens once.", self.folder, VERSION)
        for file in (self.settings_file, self.matcher_file):
            _make_private(file, PRIVATE_FILE)

    def _create_gallery(self) -> None:
        # Under another name at first, so that no reader meets a file without tables.
        draft = self._gallery_file.with_suffix(".new")
        draft.touch(PRIVATE_FILE)
        with connect(draft, writable=True):
            pass
        draft.replace(self._gallery_file)


def _make_private(path: Path, mode: int) -> None:
    with suppress(FileNotFoundError, PermissionError):  # a mounted volume is someone else's
        path.chmod(mode)
