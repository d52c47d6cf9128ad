"""What a live camera sees now. Workers make pictures only while someone keeps asking."""

import os

import cv2
import numpy as np
from msgspec import msgpack

from pipeline.site import Site
from pipeline.standalone.rendering import draw_box
from pipeline.transport.control import NoHub, ask
from pipeline.transport.reports import Snapshot

JPEG_QUALITY = 80
UNDECIDED_COLOUR = (220, 220, 220)
_TRACK_OF_TRACKLET = """
    SELECT track FROM tracklets WHERE number = ? AND recording =
    (SELECT max(id) FROM recordings WHERE camera = ? AND origin = ?)
"""


def preview(site: str | os.PathLike[str], camera: str) -> bytes | None:
    """A JPEG of a live camera's latest frame, with a box on each person and their track's id.

    It is None while the camera gives no frames, and for up to a second after the first request.
    """
    try:
        answer = ask(site, "monitor", msgpack.encode(camera), reply=bytes)
    except NoHub:
        return None
    if (snapshot := msgpack.decode(answer, type=Snapshot | None)) is None:
        return None
    if not snapshot.boxes:
        return snapshot.jpeg
    canvas = cv2.imdecode(np.frombuffer(snapshot.jpeg, np.uint8), cv2.IMREAD_COLOR)
    if canvas is None:  # a faulty worker's
        return None
    with Site(site).reading() as gallery:
        for tracklet, box in snapshot.boxes.items():
            row = gallery.database.execute(
                _TRACK_OF_TRACKLET, (tracklet, camera, snapshot.started_at)
            ).fetchone()
            if row and row[0]:
                draw_box(canvas, row[0], np.array(box))
            else:
                cv2.rectangle(canvas, box, UNDECIDED_COLOUR)
    return cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
