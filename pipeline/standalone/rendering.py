"""A video with its tracks drawn on it."""

import colorsys
import os

import cv2
import numpy as np

from pipeline.mot.frames import rows_by_frame
from pipeline.progress import Progress, no_progress
from pipeline.runs.recordings import Recording
from pipeline.video import VideoWriter

_GOLDEN_RATIO = 0.618034  # steps of it keep the hues of nearby ids far apart


def render_tracks(
    source: str | os.PathLike[str],
    rows: np.ndarray,
    out: str | os.PathLike[str],
    fps: float | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write the source again with a coloured, numbered box for each MOTChallenge row."""
    by_frame = rows_by_frame(rows)
    with (
        Recording.parse(source, fps).open() as frames,
        VideoWriter(out, frames.fps, frames.size) as video,
    ):
        for frame in frames:
            canvas = frame.rgb().copy()
            for row in by_frame.get(frame.number, ()):
                draw_box(canvas, int(row[1]), row[2:6])
            video.write(canvas)
            progress(frame.number, frames.frame_count)


def draw_box(canvas: np.ndarray, track: int, box: np.ndarray) -> None:
    colour = [255 * part for part in colorsys.hsv_to_rgb(track * _GOLDEN_RATIO % 1, 0.7, 1)]
    left, top, width, height = box.round().astype(int).tolist()
    line = max(round(len(canvas) / 300), 1)
    cv2.rectangle(canvas, (left, top), (left + width, top + height), colour, line)
    label, font, size = str(track), cv2.FONT_HERSHEY_SIMPLEX, max(0.3 * line, 0.4)
    (text_width, text_height), _ = cv2.getTextSize(label, font, size, 1)
    left, base = max(left, 0), max(top, text_height + 4)
    cv2.rectangle(canvas, (left, base - text_height - 4), (left + text_width + 4, base), colour, -1)
    cv2.putText(canvas, label, (left + 2, base - 2), font, size, (0, 0, 0), 1, cv2.LINE_AA)
