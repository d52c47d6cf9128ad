"""Choosing the reader for a path."""

import os
from pathlib import Path

from pipeline.video.address import is_live, redact
from pipeline.video.file import VideoFile
from pipeline.video.folder import FrameFolder
from pipeline.video.images import IMAGE_SUFFIXES
from pipeline.video.source import Source, check_fps
from reid.paths import exists


def open_source(path: str | os.PathLike[str], fps: float | None = None, threads: int = 1) -> Source:
    """Open a video file or a folder of frames.

    The first frame is decoded here, so anything that is not video raises ValueError or OSError
    before the caller has changed anything.

    Args:
        path: Always a path, never a URL or a pattern.
        fps: Spaces the frames evenly at this rate, whatever the source says.
        threads: Decoding threads. More than one pays only while cores are idle.
    """
    if fps is not None:
        fps = check_fps(fps)
    if threads < 1:
        raise ValueError(f"Decoding needs at least 1 thread, not {threads}.")
    if is_live(os.fspath(path)):
        raise ValueError(
            f"{redact(os.fspath(path))} is a live source, and this needs a recording. "
            "Give a file, or follow the camera with `retrace run`."
        )
    location, shown = Path(path), f"'{redact(os.fspath(path))}'"
    if not exists(path, shown):
        raise FileNotFoundError(f"{shown} does not exist. Give a video or a folder of frames.")
    if location.is_dir():
        return FrameFolder(location, fps)
    if not location.is_file():
        raise ValueError(f"{path} is a pipe or a device. Save the video to a file first.")
    if location.stat().st_size == 0:
        raise ValueError(f"{path} is empty (0 bytes). Copy or record the video again.")
    if location.suffix.lower() in IMAGE_SUFFIXES:
        raise ValueError(
            f"{path} is one image, not a video. Give the folder that holds the frames."
        )
    return VideoFile(location, fps, threads)
