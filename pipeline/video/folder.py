"""Folders of images as a source of frames."""

import logging
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from pipeline.video.frame import ArrayPicture, Frame
from pipeline.video.images import IMAGE_SUFFIXES, read_image
from pipeline.video.pixels import size_of
from pipeline.video.source import DEFAULT_FPS, Source, check_fps

logger = logging.getLogger(__name__)

_MOT_FRAMES = "img1"
_MOT_SETTINGS = "seqinfo.ini"


class FrameFolder(Source):
    """The images of a folder or of a MOTChallenge sequence, in natural order. See `open_source`.

    An unreadable image is skipped and keeps its number, so later frames still match their truth.
    """

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path = path
        self.problems = []
        folder = _frames_folder(path)
        self._files = frame_files(path)
        if not self._files:
            raise ValueError(
                f"{folder} holds no JPEG, PNG or other images. "
                "Give the folder that holds the frames, or name each video file."
            )
        self.frame_count = len(self._files)
        self.size = self._first_size()
        self.fps = fps or _stated_fps(folder)

    def __iter__(self) -> Iterator[Frame]:
        return self.frames_near(0, 0)

    @property
    def seconds(self) -> float:
        return len(self._files) / self.fps

    def frames_near(self, after_frame: int, since: float) -> Iterator[Frame]:
        """The frames from about the first that is past both a number and a time."""
        self.problems.clear()
        passed, skipped = max(after_frame, int(since * self.fps)), 0
        for number, file in enumerate(self._files[passed:], passed + 1):
            try:
                rgb = read_image(file)
            except (OSError, ValueError) as error:
                skipped += 1
                if skipped == 1:
                    first_error = str(error)
                self.problems[:] = [
                    f"Skipped {skipped} of the {len(self._files)} images in {self.path}, "
                    f"first because {first_error}"
                ]
                continue
            yield Frame(ArrayPicture(rgb), number, (number - 1) / self.fps, self.size)

    def close(self) -> None:
        """Nothing stays open between frames."""

    def _first_size(self) -> tuple[int, int]:
        errors = []
        for file in self._files:
            try:
                return size_of(read_image(file))
            except (OSError, ValueError) as error:
                errors.append(str(error))
        raise ValueError(f"No image in {self.path} can be read: {errors[0]}")


def _frames_folder(path: Path) -> Path:
    return path / _MOT_FRAMES if (path / _MOT_FRAMES).is_dir() else path


def frame_files(path: Path) -> list[Path]:
    """The images that a folder's frames are read from, in order."""
    images = [
        file
        for file in _frames_folder(path).iterdir()
        if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "." and not file.is_dir()
    ]
    # Among numbered frames, an image without a number is a cover, a mask or a thumbnail.
    numbered = [file for file in images if re.search(r"\d", file.stem)]
    return sorted(numbered if 2 * len(numbered) > len(images) else images, key=_natural_order)


def _natural_order(file: Path) -> tuple[list[str | Decimal], str]:
    # After nine digits a point starts a fraction of a second: 1700000000.25 precedes ….5.
    parts = re.split(r"(\d{9,}\.\d+|\d+)", file.stem.casefold())
    return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)], file.name


def _stated_fps(folder: Path) -> float:
    home = folder.absolute()
    settings = (home.parent if home.name == _MOT_FRAMES else home) / _MOT_SETTINGS
    if not settings.is_file():
        logger.warning(
            "%s states no frame rate; assuming %g frames a second. Set fps if that is wrong.",
            folder,
            DEFAULT_FPS,
        )
        return DEFAULT_FPS
    text = settings.read_text("utf-8-sig", errors="replace")
    stated = re.search(
        r"^\s*frameRate\s*[=:]\s*[\"']?([\d.,]+)[\"']?\s*([;#].*)?$", text, re.I | re.M
    )
    try:
        return check_fps(float(stated[1].replace(",", ".") if stated else "nan"))
    except ValueError:
        raise ValueError(
            f"{settings} has no line such as frameRate=25. Add one, in UTF-8, or set fps."
        ) from None
