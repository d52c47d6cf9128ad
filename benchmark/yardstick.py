"""The yardstick D, which lets speeds measured on different machines be compared."""

import time
from os import PathLike, fspath

import av

PASSES = 3


def decode_rate(video_path: str | PathLike[str]) -> float:
    """Frames per second at which one PyAV thread decodes a video and does nothing else.

    The best of a few passes, so that a cold disk cache does not count.
    """
    return max(_decode_once(fspath(video_path)) for _ in range(PASSES))


def _decode_once(path: str) -> float:
    with av.open(path) as container:
        if not container.streams.video:
            raise ValueError(f"{path} has no video stream; give a video file.")
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        start = time.perf_counter()
        frames = sum(1 for _ in container.decode(stream))
        return frames / (time.perf_counter() - start)
