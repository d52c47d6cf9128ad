"""Knowing a frame's number without decoding the frames before it.

Containers seek by time, and a time says little about a number where the rate varies or frames are
missing. So the packets are listed once, which is a hundred times cheaper than decoding them.
"""

from array import array
from dataclasses import dataclass

import av
import numpy as np
from av.container import InputContainer


@dataclass(frozen=True, eq=False)
class FrameIndex:
    """Timestamps in the stream's own ticks, each array ascending."""

    frames: np.ndarray
    keyframes: np.ndarray


def index_frames(container: InputContainer, stream: av.VideoStream) -> FrameIndex | None:
    """Read a stream to its end. None if it is damaged, or its timestamps cannot number it."""
    shown, decoded, keyframes = array("q"), array("q"), array("q")
    try:
        for packet in container.demux(stream):
            if packet.size == 0:
                continue
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is None or packet.is_corrupt:
                return None
            if packet.dts is not None:
                decoded.append(packet.dts)
            if not packet.is_discard:
                shown.append(stamp)
            if packet.is_keyframe:
                keyframes.append(stamp)
    except av.FFmpegError:
        return None
    frames = np.unique(shown)
    if len(frames) < len(shown) or (np.diff(decoded) < 0).any() or (np.diff(keyframes) < 0).any():
        return None
    return FrameIndex(frames, np.array(keyframes))
