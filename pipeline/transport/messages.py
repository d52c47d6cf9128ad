"""What travels from a camera to the hub: boxes, a few crops and their vectors, never frames."""

from typing import Self

import numpy as np
from msgspec import Struct

from tracking import TrackletPiece
from tracking.tracklets import PATH_COLUMNS


def pack_path(path: np.ndarray) -> bytes:
    return path.astype("<f8").tobytes()


def unpack_path(packed: bytes) -> np.ndarray:
    return np.frombuffer(packed, "<f8").reshape(-1, PATH_COLUMNS)


def pack_vector(vector: np.ndarray) -> bytes:
    return vector.astype("<f4").tobytes()


def unpack_vectors(packed: list[bytes]) -> np.ndarray:
    """Vectors of one length, as (n, d)."""
    return np.frombuffer(b"".join(packed), "<f4").reshape(len(packed), -1 if packed else 0)


class Crop(Struct):
    frame: int
    time: float
    quality: float
    jpeg: bytes
    vector: bytes = b""


class Piece(Struct):
    tracklet: int
    path: bytes
    ended: bool
    crops: list[Crop]
    scenery: bool = False  # the camera's latest verdict: it never moved, or is no person

    @classmethod
    def pack(cls, piece: TrackletPiece, crops: list[Crop]) -> Self:
        return cls(piece.tracklet, pack_path(piece.path), piece.ended, crops, piece.scenery)

    def unpack(self) -> tuple[TrackletPiece, np.ndarray]:
        """The piece, and its crops' vectors."""
        piece = TrackletPiece(self.tracklet, unpack_path(self.path), self.ended, self.scenery)
        return piece, unpack_vectors([crop.vector for crop in self.crops])


class Batch(Struct):
    """About a second of one recording, up to and including `frame`, at `time`."""

    frame: int
    time: float
    pieces: list[Piece]
    final: bool = False
    problems: list[str] = []
    cut_short: bool = False  # final, though the file goes on
