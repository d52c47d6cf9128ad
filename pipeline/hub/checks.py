"""What a batch must be like before the hub touches it. Each fault is a ValueError."""

import io

import numpy as np
from PIL import Image

from pipeline.transport.messages import Batch, Crop, Piece, unpack_path, unpack_vectors
from pipeline.transport.protocol import MAX_PROBLEMS
from tracking.tracklets import BOX, FRAME, PATH_COLUMNS, TIME

# Each limit is far above real use, and keeps arithmetic and storage safe.
MAX_FRAME, MAX_SECONDS, MAX_TRACKLET = 2**40, 1e10, 2**31
MAX_PIECES, MAX_CROPS = 2000, 64
MAX_COORDINATE, MIN_SIDE, MAX_COMPONENT = 1e6, 1e-3, 1e12
MAX_JPEG_BYTES, MAX_JPEG_SIDE = 1 << 19, 1024


def check_batch(batch: Batch, vector_length: int) -> None:
    _check_moment(batch.frame, batch.time, batch)
    if len(batch.pieces) > MAX_PIECES or len(batch.problems) > MAX_PROBLEMS:
        raise ValueError(f"It has {len(batch.pieces)} pieces and {len(batch.problems)} problems.")
    if len({piece.tracklet for piece in batch.pieces}) < len(batch.pieces):
        raise ValueError("It has two pieces of one tracklet.")
    for piece in batch.pieces:
        if not 0 < piece.tracklet < MAX_TRACKLET or len(piece.crops) > MAX_CROPS:
            raise ValueError(f"It has a tracklet {piece.tracklet} with {len(piece.crops)} crops.")
        _check_path(piece, batch)
        for crop in piece.crops:
            _check_crop(crop, batch, vector_length)


def check_jpegs(batch: Batch) -> None:
    """Apart, since it is the costly check, and this machine's workers need none."""
    for crop in (crop for piece in batch.pieces for crop in piece.crops):
        try:
            with Image.open(io.BytesIO(crop.jpeg), formats=["JPEG"]) as image:
                if len(crop.jpeg) > MAX_JPEG_BYTES or max(image.size) > MAX_JPEG_SIDE:
                    raise ValueError(f"It has a crop of {image.size} and {len(crop.jpeg)} bytes.")
                image.load()
        except OSError, Image.DecompressionBombError:
            raise ValueError("It has a crop that is not a whole JPEG.") from None


def _check_moment(frame: float, time: float, batch: Batch) -> None:
    if not (0 <= frame <= batch.frame < MAX_FRAME and -MAX_SECONDS < time < MAX_SECONDS):
        raise ValueError(f"It has frame {frame} at {time} s, and ends at frame {batch.frame}.")


def _check_path(piece: Piece, batch: Batch) -> None:
    if len(piece.path) % (8 * PATH_COLUMNS):
        raise ValueError(f"It has a path of {len(piece.path)} bytes, which are not whole rows.")
    if not len(path := unpack_path(piece.path)):
        return
    boxes = path[:, BOX]
    if not (np.isfinite(path).all() and np.abs(path[:, TIME + 1 :]).max() < MAX_COORDINATE):
        raise ValueError("It has a path with numbers that are not finite, or far too large.")
    if boxes[:, 2:].min() < MIN_SIDE:
        raise ValueError("It has a box without width or height.")
    steps = np.diff(path[:, [FRAME, TIME]], axis=0)
    if (steps < (1, 0)).any() or (path[:, FRAME] % 1).any():
        raise ValueError("It has a path whose frames are not whole numbers in order.")
    for row in path[[0, -1]]:
        _check_moment(row[FRAME], row[TIME], batch)


def _check_crop(crop: Crop, batch: Batch, vector_length: int) -> None:
    _check_moment(crop.frame, crop.time, batch)
    if len(crop.vector) != 4 * vector_length:
        raise ValueError(
            f"It has a vector of {len(crop.vector)} bytes; the matcher makes {4 * vector_length}."
        )
    if not (np.abs(np.append(unpack_vectors([crop.vector]), crop.quality)) < MAX_COMPONENT).all():
        raise ValueError("It has a crop with numbers that are not finite, or far too large.")
