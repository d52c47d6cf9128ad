"""A site: one folder with its settings, its gallery and the matcher in use."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from pipeline.progress import Progress, no_progress
from pipeline.settings import Settings, read_settings, settings_template
from pipeline.store import GalleryReader, GalleryWriter, Track, TrackFilter
from pipeline.store.schema import connect
from reid import Matcher
from reid.atomic import replacing

SETTINGS_FILE = "site.toml"


class Site:
    """Opens the site in a folder. `Site.create` makes one, and `pipeline.run` fills it.

    Calls that take a site take its folder too.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.settings_file = self.folder / SETTINGS_FILE
        self.matcher_file = self.folder / "matcher.zip"
        self._gallery_file = self.folder / "gallery.sqlite"
        if not self.settings_file.is_file():
            raise FileNotFoundError(
                f"{folder} is not a site: it has no {SETTINGS_FILE}. "
                f"`retrace run VIDEO... --site {folder}` makes one."
            )

    @classmethod
    def create(cls, folder: str | os.PathLike[str]) -> Self:
        """Make a site with default settings. Only its owner can read a folder made here."""
        settings_file = Path(folder, SETTINGS_FILE)
        if settings_file.exists():
            raise FileExistsError(f"{folder} is a site already. Edit {settings_file} to change it.")
        if Path(folder).is_file():
            raise NotADirectoryError(f"{folder} is a file. Name a folder for the site.")
        Path(folder).mkdir(0o700, parents=True, exist_ok=True)
        settings_file.write_text(settings_template(), "utf-8")
        return cls(folder)

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def settings(self) -> Settings:
        return read_settings(self.settings_file)

    def tracks(
        self, cameras: Sequence[str] = (), since: float | None = None, until: float | None = None
    ) -> list[Track]:
        """The stored tracks, or those of some cameras in view between two times in seconds."""
        with self.reading() as gallery:
            return gallery.tracks(TrackFilter(cameras, since, until))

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
        if not self._gallery_file.exists():
            raise FileNotFoundError(f"{self.folder} has no tracks yet. `retrace run` adds them.")
        with connect(self._gallery_file, writable=False) as database:
            yield GalleryReader(database)

    @contextmanager
    def writing(
        self, matcher: Matcher | None = None, progress: Progress = no_progress
    ) -> Iterator[GalleryWriter]:
        """Become the site's one writer, with vectors that agree with its matcher file."""
        try:
            lock = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise OSError(f"Another run is writing to {self.folder}. Let it finish.") from None
        with lock:
            if not self._gallery_file.exists():
                self._create_gallery()
            with connect(self._gallery_file, writable=True) as database:
                gallery = GalleryWriter(database)
                if matcher or not self.matcher_file.exists():
                    # Searches go on with the old file and vectors until both are replaced. The
                    # default is saved too, so that a later default leaves the site alone.
                    with replacing(self.matcher_file) as draft:
                        (matcher or Matcher()).save(draft)
                        gallery.describe_with(Matcher.load(draft), progress)
                else:
                    gallery.describe_with(Matcher.load(self.matcher_file), progress)
                yield gallery

    def _create_gallery(self) -> None:
        # Under another name at first, so that no reader meets a file without tables.
        draft = self._gallery_file.with_suffix(".new")
        draft.touch(0o600)
        with connect(draft, writable=True):
            pass
        draft.replace(self._gallery_file)
