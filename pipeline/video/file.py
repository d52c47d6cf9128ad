"""Video files as a source of frames."""

from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from pipeline.video.clock import Clock
from pipeline.video.decoding import Decoder
from pipeline.video.display import DecodedPicture, Display
from pipeline.video.frame import Frame
from pipeline.video.pixels import MAX_PIXELS, check_size
from pipeline.video.source import DEFAULT_FPS, Source

# Only formats that hold their own pictures. Playlists, concat lists and session descriptions
# would open other files or the network, and FFmpeg would "play" a text file as ANSI art.
_FORMATS = (
    "mov,matroska,avi,asf,flv,live_flv,mpegts,mpeg,ogg,mxf,nut,rm,wtv,dv,ivf,gif,yuv4mpegpipe,"
    "h264,hevc,vvc,av1,obu,m4v,mpegvideo,vc1,h263,mjpeg,jpeg_pipe,mpjpeg,"
    "dhav,hxvs,ifv,mxg,nc,ingenient,iv8,lmlm4,luodat,sdr2,msnwctcp,nuv,cine"
)
_PICTURES = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_MAX_FPS = 1000  # at this rate or more, a header is giving its clock's resolution


class VideoFile(Source):
    """A video in any common container, or a bare stream from a recorder. See `open_source`."""

    def __init__(self, path: Path, fps: float | None = None, threads: int = 1) -> None:
        self.path = path
        self.problems = []
        self._fixed_fps = fps
        self._threads = threads
        self._open()

    def __iter__(self) -> Iterator[Frame]:
        if self._unread is None:
            self.close()
            self._open()
        decoded, self._unread = self._unread or (), None
        return self._frames(pairwise(chain(decoded, [None])))

    def close(self) -> None:
        self._unread: Iterator[av.VideoFrame] | None = None
        self._container.close()

    def _open(self) -> None:
        self._container = _open_container(self.path)
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def _start(self) -> None:
        stream = self._stream = _main_stream(self._container, self.path)
        check_size((stream.codec_context.width, stream.codec_context.height), self.path)
        self._decoder = Decoder(self._container, stream, self._threads)
        decoded = iter(self._decoder)
        first = next(decoded, None)
        if first is None:
            raise ValueError(
                f"No frame of {self.path} can be decoded: it is damaged or encrypted. "
                "Export it again from the camera or recorder."
            )
        self._unread = chain([first], decoded)
        self._display = Display(first, float(stream.sample_aspect_ratio or 1))
        self.size = self._display.size
        check_size(self.size, self.path)
        own_fps = _frame_rate(stream)
        self.fps = self._fixed_fps or own_fps
        seconds = (self._container.duration or 0) / av.time_base
        self.frame_count = stream.frames or round(seconds * own_fps) or None

    def _frames(
        self, pairs: Iterator[tuple[av.VideoFrame | None, av.VideoFrame | None]]
    ) -> Iterator[Frame]:
        clock = Clock(1 / self.fps)
        self.problems.clear()
        for number, (decoded, following) in enumerate(pairs, 1):
            if self._fixed_fps:
                time = (number - 1) / self._fixed_fps
            else:
                time = clock.tick(self._stamp(decoded), self._stamp(following))
            yield Frame(DecodedPicture(decoded, self._display), number, time, self.size)
        if self._decoder.faults:
            self.problems.append(f"{self.path} is damaged.")

    def _stamp(self, decoded: av.VideoFrame | None) -> float | None:
        if decoded is None or decoded.best_effort_timestamp is None:
            return None
        return decoded.best_effort_timestamp * float(self._stream.time_base)


def _open_container(path: Path) -> InputContainer:
    limits = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    try:
        return av.open(path, container_options=limits, options={"max_pixels": str(MAX_PIXELS)})
    except PermissionError:
        raise PermissionError(f"{path} may not be read. Check its permissions.") from None
    except av.FFmpegError:
        raise ValueError(
            f"{path} is not a video, or its recording was cut off before its index was written. "
            "Give a video file, such as MP4, MKV or AVI, or a folder of frames."
        ) from None


def _main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & _PICTURES]
    if not streams:
        raise ValueError(f"{path} holds no video, only sound or data. Give a file with pictures.")
    readable = [stream for stream in streams if stream.codec_context is not None]
    if not readable:
        raise ValueError(f"{path} uses a video codec that FFmpeg lacks. Export it as H.264.")
    return max(
        readable,
        key=lambda stream: (
            bool(stream.disposition & Disposition.default),
            stream.codec_context.width * stream.codec_context.height,
        ),
    )


def _frame_rate(stream: av.VideoStream) -> float:
    rates = (stream.average_rate, stream.guessed_rate)
    return next((float(rate) for rate in rates if rate and 0 < rate < _MAX_FPS), DEFAULT_FPS)
