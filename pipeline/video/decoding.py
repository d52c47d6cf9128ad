"""Decoding that carries on past damage, and keeps account of it."""

from collections.abc import Iterator

import av
from av.container import InputContainer

from pipeline.video.pixels import MAX_PIXELS

_MAX_READ_FAILURES = 100  # in a row; a reader that fails this often is not moving forward
_MAX_MATROSKA_OVERHEAD = 1024  # bytes between one packet and the next


class Decoder:
    """The frames of one stream of an open container.

    Attributes:
        faults: How many packets or frames were damaged so far.
        reached: The latest time, in seconds, that a packet of any stream has covered.
    """

    def __init__(self, container: InputContainer, stream: av.VideoStream, threads: int) -> None:
        self.faults = 0
        self.reached = 0.0
        self._offset: int | None = None
        self._container = container
        self._is_matroska = "matroska" in container.format.name
        self._stream = stream
        self._codec = stream.codec_context
        if not self._codec.is_open:  # it is after a seek
            self._codec.options = {"max_pixels": str(MAX_PIXELS)}
            self._codec.thread_count = threads
            self._codec.thread_type = "AUTO"

    def __iter__(self) -> Iterator[av.VideoFrame]:
        for packet in self._packets():
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self.faults += 1
            return []
        self.faults += sum(frame.is_corrupt for frame in frames)
        return frames

    def _packets(self) -> Iterator[av.Packet]:
        failures = 0
        while failures < _MAX_READ_FAILURES:
            try:
                for packet in self._container.demux():
                    if packet.size == 0:  # it would put the decoder into its final drain
                        continue
                    failures = 0
                    self._advance(packet)
                    if packet.stream_index == self._stream.index:
                        self.faults += packet.is_corrupt
                        yield packet
                return
            except av.FFmpegError:
                self.faults += 1
                failures += 1

    def _advance(self, packet: av.Packet) -> None:
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None:
            return
        tick = float(packet.time_base)
        if self._is_matroska and packet.pos is not None:
            # This reader steps over damage without an error, leaving a hole in bytes and in time.
            offset = packet.pos if self._offset is None else self._offset
            if packet.pos - offset > _MAX_MATROSKA_OVERHEAD and (stamp - 2) * tick > self.reached:
                self.faults += 1
            self._offset = max(offset, packet.pos) + packet.size
        self.reached = max(self.reached, (stamp + (packet.duration or 0)) * tick)
