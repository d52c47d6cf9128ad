"""From a decoder's frames to the pixels that a player would show."""

import threading
from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from pipeline.video import hdr
from pipeline.video.pixels import Pixels, Size, resize

# Colour matrices that FFmpeg converts from, as numbered by ITU-T H.273.
_MATRICES = {1: "ITU709", 4: "FCC", 5: "ITU601", 6: "ITU601", 7: "SMPTE240M", 9: "BT2020"}
# The quick conversion is a level or two too dark, which the steep HDR curves would magnify.
_EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_EIGHT_BIT_LUMA = frozenset(
    ["gray", "nv12", "nv21", "yuva420p"]
    + [f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (411, 420, 422, 440, 444)]
)


class Display:
    """The shape and orientation of one stream, fixed by its first frame.

    Args:
        first: The first decoded frame.
        pixel_aspect: Width over height of one stored pixel.
    """

    def __init__(self, first: av.VideoFrame, pixel_aspect: float) -> None:
        # A stored point (x, y) is shown at (a x + c y, b x + d y).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else [0] * 5
        self._transposed = abs(b) > abs(a)
        self._mirrored, self._upside_down = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self.size = self._turned((max(1, round(first.width * pixel_aspect)), first.height))
        self._reformatter = VideoReformatter()
        self._reformatting = threading.Lock()

    def rgb(self, frame: av.VideoFrame, size: Size) -> Pixels:
        """(height, width, 3) pixels of `frame`, upright at `size`."""
        pixels = self._shown(self._converted(frame, "rgb24"), frame, size)
        if frame.color_trc in hdr.CURVES:
            return hdr.to_standard_range(pixels, frame.color_trc)
        return pixels

    def grey(self, frame: av.VideoFrame, size: Size) -> Pixels:
        """(height, width) brightness of `frame`, upright at `size`."""
        if frame.format.name not in _EIGHT_BIT_LUMA:
            return self._shown(self._converted(frame, "gray"), frame, size)
        plane = frame.planes[0]
        if plane.line_size < 0:  # stored bottom row first
            return self._shown(self._converted(frame, "gray"), frame, size)
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
        grey = self._shown(rows[:, : plane.width], frame, size)
        # The decoder predicts later frames from this plane, so a caller must never hold it.
        return grey.copy() if np.may_share_memory(grey, rows) else grey

    def _converted(self, frame: av.VideoFrame, layout: str) -> Pixels:
        # Players take unlabelled high definition to be BT.709, and the rest BT.601.
        high_definition = frame.width >= 1280 or frame.height > 576
        matrix = _MATRICES.get(frame.colorspace, "ITU709" if high_definition else "ITU601")
        with self._reformatting:
            converted = self._reformatter.reformat(
                frame,
                format=layout,
                src_colorspace=matrix,
                src_color_range=frame.color_range,
                dst_color_range="JPEG",
                interpolation=_EXACT if frame.color_trc in hdr.CURVES else None,
                threads=1,
            )
        return np.asarray(converted.to_ndarray(copy=converted is frame or None), np.uint8)

    def _shown(self, pixels: Pixels, frame: av.VideoFrame, size: Size) -> Pixels:
        if frame.interlaced_frame:
            pixels = _one_field(pixels)
        shown: cv2.typing.MatLike = resize(pixels, self._turned(size))
        if self._transposed:
            shown = cv2.transpose(shown)
        if self._mirrored:
            shown = cv2.flip(shown, 1)
        if self._upside_down:
            shown = cv2.flip(shown, 0)
        return np.ascontiguousarray(shown)

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self._transposed else size


@dataclass(frozen=True, slots=True)
class DecodedPicture:
    """A decoder's frame, unconverted until its pixels are wanted."""

    frame: av.VideoFrame
    display: Display

    def rgb(self, size: Size) -> Pixels:
        return self.display.rgb(self.frame, size)

    def grey(self, size: Size) -> Pixels:
        return self.display.grey(self.frame, size)


def _one_field(pixels: Pixels) -> Pixels:
    """Rebuild the odd rows from the even ones: they were filmed at another moment."""
    whole = pixels.copy()
    field = pixels[::2]
    whole[1::2] = field[: len(pixels) // 2]
    if len(field) > 1:
        whole[1:-1:2] = cv2.addWeighted(field[:-1], 0.5, field[1:], 0.5, 0)
    return whole
