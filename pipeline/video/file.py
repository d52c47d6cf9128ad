"""Video files as a source of frames."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from pipeline.video.clock import Clock
from pipeline.video.decoding import Decoder
from pipeline.video.display import DecodedPicture, Display
from pipeline.video.frame import Frame
from pipeline.video.pixels import MAX_PIXELS, MAX_SIDE, check_size
from pipeline.video.seeking import FrameIndex, index_frames
from pipeline.video.source import DEFAULT_FPS, Source
from pipeline.video.start_time import start_time

# Only formats that hold their own pictures. Playlists, concat lists and session descriptions
# would open other files or the network, and FFmpeg would "play" a text file as ANSI art.
_FORMATS = (
    "mov,matroska,avi,asf,flv,live_flv,mpegts,mpeg,ogg,mxf,nut,rm,wtv,dv,ivf,gif,yuv4mpegpipe,"
    "h264,hevc,vvc,av1,obu,m4v,mpegvideo,vc1,h263,mjpeg,jpeg_pipe,mpjpeg,"
    "dhav,hxvs,ifv,mxg,nc,ingenient,iv8,lmlm4,luodat,sdr2,msnwctcp,nuv,cine"
)
_PICTURES = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_MAX_FPS = 1000  # at this rate or more, a header is giving its clock's resolution
_TRANSPORT_PACKET_SIZES = (188, 192, 204)
_DURATION_SLACK = 0.5  # seconds by which a sound file's header may overstate its length


class VideoFile(Source):
    """A video in any common container, or a bare stream from a recorder. See `open_source`."""

    def __init__(self, path: Path, fps: float | None = None, threads: int = 1) -> None:
        self.path = path
        self.problems = []
        self._fixed_fps = fps
        self._threads = threads
        self._unread: Iterator[av.VideoFrame] | None = None
        self._open()

    def __iter__(self) -> Iterator[Frame]:
        return self._frames(self._from_the_start(), Clock(1 / self.fps))

    def frames_near(self, after_frame: int, since: float) -> Iterator[Frame]:
        """The frames from somewhere before the first that is past both a number and a time.

        It seeks if the timestamps allow that, and otherwise decodes from the start.
        """
        if self._fixed_fps:
            after_frame, since = max(after_frame, int(since * self._fixed_fps)), 0
        if after_frame <= 0 and since <= 0:
            return iter(self)
        return self._seek(after_frame, since) or iter(self)

    @property
    def seconds(self) -> float:
        """The length, which is counted if the header does not give it."""
        if self._stated_seconds and not self._fixed_fps:
            return self._stated_seconds
        return (self.frame_count or sum(1 for _ in self)) / self.fps

    def start_time(self) -> float | None:
        """The Unix time of the first frame, if the metadata can be trusted for it."""
        return start_time(self._container.metadata, self._stated_seconds, self.path.stat().st_mtime)

    def close(self) -> None:
        self._unread = None
        self._container.close()

    def _from_the_start(self) -> Iterator[av.VideoFrame]:
        if self._unread is None:
            self.close()
            self._open()
        decoded, self._unread = self._unread, None
        return decoded or iter(())

    def _seek(self, after_frame: int, since: float) -> Iterator[Frame] | None:
        status = self.path.stat()
        index = _index(self.path.resolve(), status.st_size, status.st_mtime_ns)
        if index is None:
            return None
        first = next(self._from_the_start())
        origin = first.best_effort_timestamp
        if origin is None or origin not in index.frames:
            return None
        stamps = index.frames[index.frames >= origin]
        early = int(np.searchsorted(stamps, origin + since / self._stream.time_base))
        wanted = stamps[min(max(after_frame, early), len(stamps) - 1)]
        keyframes = index.keyframes[(origin < index.keyframes) & (index.keyframes <= wanted)]
        for target in keyframes[::-1][:2]:  # some containers land just past their target
            try:
                self._container.seek(int(target), stream=self._stream)
            except av.FFmpegError:
                return None
            self._decoder = Decoder(self._container, self._stream, self._threads)
            decoded = iter(self._decoder)
            head = list(islice(decoded, 2))
            landed = [frame.best_effort_timestamp for frame in head]
            if not landed or landed[0] is None or landed[0] > keyframes[-1]:
                continue
            passed = int(np.searchsorted(stamps, landed[0]))
            if landed == stamps[passed : passed + 2].tolist():
                clock = Clock(1 / self.fps)
                clock.tick(self._stamp(first))
                return self._frames(chain(head, decoded), clock, passed) if passed else None
        return None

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
                f"No frame of {self.path} can be decoded: it is damaged, encrypted or above the "
                f"limit of {MAX_SIDE}×{MAX_SIDE} pixels. Export it again from its recorder."
            )
        self._unread = chain([first], decoded)
        self._display = Display(first, float(stream.sample_aspect_ratio or 1))
        self.size = self._display.size
        check_size(self.size, self.path)
        own_fps = _frame_rate(stream)
        self.fps = self._fixed_fps or own_fps
        # A duration guessed from a header's bit rate can be out by a factor of a hundred.
        guessed = self._container.duration_estimation_method == "bitrate"
        seconds = 0 if guessed else (self._container.duration or 0) / av.time_base
        self._stated_seconds = seconds
        self.frame_count = stream.frames or round(seconds * own_fps) or None

    def _frames(
        self, decoded: Iterator[av.VideoFrame], clock: Clock, number: int = 0
    ) -> Iterator[Frame]:
        self.problems.clear()
        damaged: list[float] = []
        faults, time = self._decoder.faults if number else 0, 0.0
        following = next(decoded, None)
        while (current := following) is not None:
            following = next(decoded, None)
            if self._fixed_fps:
                time = number / self._fixed_fps
            else:
                time = clock.tick(self._stamp(current), self._stamp(following))
            number += 1
            if self._decoder.faults > faults:
                faults, damaged = self._decoder.faults, [*damaged[:1], time]
                self.problems[:] = [_describe_damage(self.path, damaged[0], time)]
            yield Frame(DecodedPicture(current, self._display), number, time, self.size)
        if self._is_cut_short():
            self.problems.append(f"{self.path} is cut short: it breaks off after {time:.1f} s.")

    def _is_cut_short(self) -> bool:
        container, stream = self._container, self._stream
        if container.format.name == "mpegts":
            return all((container.size or 0) % size for size in _TRANSPORT_PACKET_SIZES)
        if container.format.name == "avi":  # FFmpeg shrinks its duration to fit the file
            promised = stream.frames * float(stream.time_base)
        elif container.duration_estimation_method == "stream":
            promised = (container.duration or 0) / av.time_base
        else:
            return False
        return promised > self._decoder.reached + _DURATION_SLACK + 2 / _frame_rate(stream)

    def _stamp(self, decoded: av.VideoFrame | None) -> float | None:
        if decoded is None or decoded.best_effort_timestamp is None:
            return None
        return decoded.best_effort_timestamp * float(self._stream.time_base)


@lru_cache(maxsize=16)
def _index(path: Path, size: int, modified: int) -> FrameIndex | None:
    """Kept for the file's other clips; its size and date tell when it has changed."""
    with _open_container(path) as container:
        return index_frames(container, _main_stream(container, path))


def _describe_damage(path: Path, first: float, last: float) -> str:
    place = f"near {first:.1f} s" if last - first < 1 else f"between {first:.1f} s and {last:.1f} s"
    return f"{path} is damaged {place}; frames there were patched up or skipped."


def _open_container(path: Path) -> InputContainer:
    path.open("rb").close()  # FFmpeg gives system error numbers for bad content too
    # Presentation times that FFmpeg invents for AVI are out of order when there are B-frames.
    settings = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", "fflags": "-genpts"}
    try:
        return av.open(path, container_options=settings, options={"max_pixels": str(MAX_PIXELS)})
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
    # A bare stream's "average" is FFmpeg's default, not the rate that the stream states.
    bare = stream.container.format.flags & av.format.Flags.no_timestamps.value
    rates = [stream.guessed_rate] if bare else [stream.average_rate, stream.guessed_rate]
    return next((float(rate) for rate in rates if rate and 0 < rate < _MAX_FPS), DEFAULT_FPS)
