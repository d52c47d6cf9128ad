"""From the packets of one connection to timed frames."""

import av

from pipeline.live.feed import Arrival
from pipeline.video import Frame
from pipeline.video.display import DecodedPicture, Display
from pipeline.video.live_clock import LiveClock
from pipeline.video.pixels import Size, check_size


class LiveDecoder:
    """Decodes a connection from its first key frame on. Frames may change in size.

    Attributes:
        lost: Frames left out or beyond repair since the first picture.
        pictured_at: When the last packet that gave a picture arrived, or else the first packet.
    """

    def __init__(self, first: Arrival, fps: float | None) -> None:
        self.connection = first.connection
        self.lost = 0
        self.pictured_at = first.time
        self._fps = fps
        self._clock = LiveClock()
        self._number = 0
        self._awaits_key_frame = True
        self._displays: dict[Size, Display] = {}

    def skip(self, arrival: Arrival) -> None:
        """Leave out a packet, and with it all those that depend on it."""
        self._awaits_key_frame = True
        self._lose(arrival.missed + 1)
        self.pictured_at = arrival.time  # the camera is not to blame

    def decode(self, arrival: Arrival) -> list[Frame]:
        self._lose(arrival.missed)
        if (self._awaits_key_frame or arrival.missed) and not arrival.packet.is_keyframe:
            self._awaits_key_frame = True
            self._lose(1)
            return []
        self._awaits_key_frame = False
        try:
            pictures = self.connection.codec.decode(arrival.packet)
        except av.FFmpegError:
            self._lose(1)
            return []
        return [self._frame(picture, arrival.time) for picture in pictures]

    def _lose(self, count: int) -> None:
        if self._number:
            self._number += count
            self.lost += count

    def _frame(self, picture: av.VideoFrame, arrived: float) -> Frame:
        stored = picture.width, picture.height
        if stored not in self._displays:
            display = Display(picture, float(self.connection.codec.sample_aspect_ratio or 1))
            check_size(display.size, "The picture")
            self._displays = {stored: display}
        display = self._displays[stored]
        self._number += 1
        self.pictured_at = arrived
        time = self._clock.tick(self._stamp(picture), arrived)
        return Frame(DecodedPicture(picture, display), self._number, time, display.size)

    def _stamp(self, picture: av.VideoFrame) -> float | None:
        if self._fps:
            return self._number / self._fps
        stamp, tick = picture.best_effort_timestamp, self.connection.tick
        return None if stamp is None or tick is None else stamp * tick
