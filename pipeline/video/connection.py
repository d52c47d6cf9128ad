"""One connection to a live camera. No error here quotes FFmpeg, whose text has the password."""

import errno
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import av
from av.container import InputContainer

from pipeline.video.address import signed_url, webcam_device
from pipeline.video.pixels import MAX_PIXELS

if TYPE_CHECKING:
    from pipeline.settings import CameraSettings


# Playlists are left out: they could make FFmpeg fetch any other address.
_HTTP_FORMATS = "mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,live_flv,mov,matroska,asf,h264,hevc"
_REASONS: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: "The camera refused the login. Check the user and password.",
    av.error.HTTPForbiddenError: "The camera does not let this user watch. Check their rights.",
    av.error.HTTPNotFoundError: "The server has no such stream. Check the path.",
    ConnectionRefusedError: "The connection was refused. Check the address and the port.",
    av.error.InvalidDataError: "The answer is not a video stream. Check the address.",
    av.error.EOFError: "The camera ended the stream.",
}
_WEBCAM_REASONS = {
    errno.ENOENT: "There is no such device. Check that the webcam is plugged in.",
    errno.EACCES: "This user may not open the webcam. Add them to the group `video`.",
    errno.EBUSY: "Another program is using the webcam. Close it.",
}


def check_source(source: str, settings: CameraSettings) -> None:
    """Raise ValueError or OSError for what no retry could put right, without connecting."""
    if not webcam_device(source):
        signed_url(source, settings.password_file)
    elif "v4l2" not in av.formats_available:
        raise ValueError(f"{source}: webcams need Linux. Serve this one over RTSP instead.")
    if settings.ca_file and not Path(settings.ca_file).is_file():
        raise FileNotFoundError(f"The ca_file {settings.ca_file} does not exist. Correct its path.")


class Connection:
    """The compressed pictures of an RTSP or HTTP stream or a webcam, as they arrive.

    Opening and reading raise OSError when the camera fails, or is silent for its `timeout`.

    Attributes:
        codec: Decodes the packets, in any one thread, even after the connection has closed.
        tick: Seconds for each unit of the timestamps, or None where they are made up.
    """

    def __init__(self, source: str, settings: CameraSettings) -> None:
        self._timeout = settings.timeout
        self._is_webcam = webcam_device(source) is not None
        self._container = self._guarded(partial(_open, source, settings), "did not answer")
        try:
            self._stream = _video_stream(self._container)
        except OSError:
            self._container.close()
            raise
        self.codec = self._stream.codec_context
        self.codec.options = {"max_pixels": str(MAX_PIXELS)}
        self.codec.thread_count = 1  # each further thread would hold a frame back
        form = self._container.format
        untimed = form.flags & av.format.Flags.no_timestamps.value or form.name == "jpeg_pipe"
        self.tick = None if untimed else float(self._stream.time_base)

    def __iter__(self) -> Iterator[av.Packet]:
        packets = self._container.demux(self._stream)

        def following() -> av.Packet:
            if (packet := next(packets, None)) is None or not packet.size:
                raise av.error.EOFError(0, "")
            return _copy(packet) if self._is_webcam else packet

        while True:
            yield self._guarded(following, "stalled: it sent no picture")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._container.close()

    def _guarded[T](self, action: Callable[[], T], silence: str) -> T:
        started = time.monotonic()
        try:
            return action()
        except av.FFmpegError as error:
            # A timeout comes as any of several errors, so only the clock can tell.
            timed_out = time.monotonic() - started >= 0.95 * self._timeout
            reason = self._reason(error)
        # Outside the handler, so that FFmpeg's error is not kept as the context of ours.
        if timed_out:
            raise TimeoutError(f"The camera {silence} in {self._timeout:g} s.")
        raise ConnectionError(reason)

    def _reason(self, error: av.FFmpegError) -> str:
        if self._is_webcam and error.errno in _WEBCAM_REASONS:
            return _WEBCAM_REASONS[error.errno]
        known = (reason for kind, reason in _REASONS.items() if isinstance(error, kind))
        general = f"{error.strerror}. Check the address, the network and any certificate."
        return next(known, general)


def _open(source: str, settings: CameraSettings) -> InputContainer:
    limits = {"max_pixels": str(MAX_PIXELS)}
    if device := webcam_device(source):
        return av.open(device, format="v4l2", options=limits, timeout=settings.timeout)
    url = signed_url(source, settings.password_file)
    options = {
        "timeout": str(round(settings.timeout * 1e6)),
        "fflags": "-genpts",  # it holds packets back
        "fpsprobesize": "0",  # and so does guessing the frame rate
    }
    if url.startswith(("rtsps", "https")):
        options["tls_verify"] = str(int(settings.verify_certificate))
        options |= {"ca_file": settings.ca_file} if settings.ca_file else {}
    if url.startswith("rtsp"):
        options |= {
            "rtsp_transport": settings.transport,
            "allowed_media_types": "video",
            "protocol_whitelist": "tcp,tls,udp,rtp",
            "analyzeduration": "1",  # the session description says enough
        }
    else:
        options |= {
            "format_whitelist": _HTTP_FORMATS,
            "protocol_whitelist": "http,https,tcp,tls",
            "analyzeduration": "300000",
        }
    return av.open(url, container_options=options, options=limits, timeout=settings.timeout)


def _copy(packet: av.Packet) -> av.Packet:
    """A webcam's packet lies in its driver's memory, which goes when the device is closed."""
    copy = av.Packet(bytes(packet))
    copy.pts, copy.dts, copy.is_keyframe = packet.pts, packet.dts, packet.is_keyframe
    return copy


def _video_stream(container: InputContainer) -> av.VideoStream:
    # Read again at every reconnection, a file would put the same people in the gallery for ever.
    if (container.size or 0) > 0 and container.format.name != "mpjpeg":
        raise ConnectionError("This is a file or a snapshot. Download it, or give a live stream.")
    for stream in container.streams.video:
        if stream.codec_context is not None:
            return stream
    raise ConnectionError("The stream has no video that can be decoded. Set it to H.264.")
