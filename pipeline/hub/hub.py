"""Storing each batch exactly once, and passing what it changed to the linker and the watches."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from pipeline.hub.checks import check_batch, check_jpegs
from pipeline.hub.seam import OVERLAP_SECONDS
from pipeline.hub.stream import Stream
from pipeline.people import Linker
from pipeline.runs.recordings import Recording
from pipeline.settings import Settings
from pipeline.store import GalleryWriter, Stored
from pipeline.store.streams import (
    StreamState,
    find_stream,
    save_stream,
    stream_of,
    unsettled_streams,
)
from pipeline.transport.messages import Batch
from pipeline.transport.protocol import Claim, Delivery
from pipeline.watches import Event, Watcher
from reid import Matcher

IDLE_SECONDS = 30.0
USUAL_RATE = 30.0  # frames a second


def not_allowed(camera: str) -> PermissionError:
    return PermissionError(
        f"The hub does not let this key write to camera {camera!r}. "
        "Name the camera otherwise, or make a key for it with --camera."
    )


class Hub:
    """It knows nothing of sockets. Whatever changes the gallery happens inside `storing`.

    `on_event` and `on_batch` are called after the commit. A worker is named by its key, or is None
    on this machine.
    """

    def __init__(
        self,
        gallery: GalleryWriter,
        settings: Settings,
        matcher: Matcher,
        on_event: Callable[[Event], None] = lambda event: None,
        on_batch: Callable[[StreamState, Batch], None] = lambda state, batch: None,
    ) -> None:
        self.gallery, self._settings = gallery, settings
        self._on_event, self._on_batch = on_event, on_batch
        self._matcher, self._fingerprint = matcher, gallery.fingerprint()
        self._linker, self._watcher = Linker(matcher, settings), Watcher(matcher, settings)
        self._streams: dict[int, Stream] = {}
        self._file_ended = False
        self._events: list[Event] = []
        self._batches: list[tuple[StreamState, Batch]] = []
        with self.storing():
            for state in unsettled_streams(gallery.database):  # left by a hub that was killed
                self._settle(state)

    @contextmanager
    def storing(self) -> Iterator[None]:
        """One transaction. If it fails, the hub is ahead of the gallery and must not go on."""
        with self.gallery.transaction():
            yield
        events, batches, self._events, self._batches = self._events, self._batches, [], []
        for event in events:
            self._on_event(event)
        for state, batch in batches:
            self._on_batch(state, batch)

    def claim(self, recording: int, camera: str, stream: int, worker: str | None) -> Claim | None:
        """Hand the rest of a file to a new stream, ending any other. None if nothing is left."""
        frames, numbers_used, finished = self.gallery.progress(recording)
        if finished:
            return None
        earlier = stream_of(self.gallery.database, recording)
        rate = earlier.frame / earlier.time if earlier and earlier.time > 0 else USUAL_RATE
        if taken := find_stream(self.gallery.database, stream):
            # The answer to an offer can be lost, and the offer repeated.
            if (taken.recording, taken.worker, taken.sequence) != (recording, worker, 0):
                raise ValueError(f"The stream {stream} is in use.")
        elif earlier:
            self._settle(earlier)
        state = StreamState(stream, recording, camera, worker, False, frames, numbers_used)
        save_stream(self.gallery.database, state)
        return Claim(stream, frames, math.floor(max(frames - OVERLAP_SECONDS * rate, 0)))

    def drop_replaced_streams(self) -> None:
        """A file that has grown replaces its shorter copy, and that one's stream goes too."""
        database = self.gallery.database
        self._streams = {
            key: stream for key, stream in self._streams.items() if find_stream(database, key)
        }

    def deliver(
        self, delivery: Delivery, worker: str | None, may_write: Callable[[str], bool]
    ) -> str | None:
        """Store a batch unless the gallery has it already. Returns why it is unusable, if it is.

        A batch that only lacks permission raises PermissionError, so that its worker keeps it.
        """
        known = self._streams.get(delivery.stream)
        state = known.state if known else find_stream(self.gallery.database, delivery.stream)
        named = state or delivery.connection
        if not named or (state and state.worker != worker):
            return f"The stream {delivery.stream} is not its own, or was handed to another worker."
        if not may_write(named.camera):
            raise not_allowed(named.camera)
        if state and delivery.sequence <= state.sequence:
            return None
        try:
            with self.gallery.transaction():
                self._check(delivery, remote=worker is not None)
                state = state or self._connect(delivery, worker)
                stored = self._store(state, delivery)
        except (ValueError, ArithmeticError, LookupError) as error:
            if state := find_stream(self.gallery.database, delivery.stream):
                # A file with a gap must be claimed again. A camera cannot be, so it goes on.
                state.closed |= not state.live
                self._settle(state)
            self._streams.pop(delivery.stream, None)
            return f"A batch of camera {named.camera!r} is unusable. {error}"
        if stored:
            self._pass_on(stored)
            self._batches.append((state, delivery.batch))
        if state.closed:
            self._settle(state)
        return None

    def catch_up(self) -> None:
        """In a run with no end, do now and then what no batch may come to prompt.

        The streams of workers that fell silent are settled. They can go on later all the same.
        """
        with self.storing():
            for stream in list(self._streams.values()):
                own_file = not stream.state.live and stream.state.worker is None
                if not own_file and time.monotonic() - stream.heard_at > IDLE_SECONDS:
                    self._settle(stream.state)
            self._linker.link_waiting(self.gallery)
            if self._file_ended and all(stream.state.live for stream in self._streams.values()):
                self._linker.settle(self.gallery)
                self._file_ended = False

    def finish(self) -> None:
        """Give every tracklet its track and every track its person, at the end of a run."""
        with self.storing():
            for stream in list(self._streams.values()):
                self._settle(stream.state)
            self._linker.settle(self.gallery)

    @cached_property
    def _vector_length(self) -> int:
        return self._matcher.describe([np.zeros((128, 48, 3), np.uint8)]).shape[1]

    def _check(self, delivery: Delivery, remote: bool) -> None:
        if delivery.matcher != self._fingerprint:
            raise ValueError(f"Its matcher is {delivery.matcher!r}, not {self._fingerprint}.")
        # Finding the length loads the network, which an empty scene never needs.
        has_crops = any(piece.crops for piece in delivery.batch.pieces)
        check_batch(delivery.batch, self._vector_length if has_crops else 0)
        if remote:
            check_jpegs(delivery.batch)

    def _connect(self, delivery: Delivery, worker: str | None) -> StreamState:
        if (live := delivery.connection) is None:
            raise ValueError("It names no camera.")
        camera = Recording(live.camera, live.location).camera  # which checks the name
        token = f"live:{worker or ''}:{delivery.stream}"
        recording = self.gallery.begin_connection(camera, live.location, live.started_at, token)
        return StreamState(delivery.stream, recording, camera, worker, live=True)

    def _store(self, state: StreamState, delivery: Delivery) -> Stored | None:
        if state.closed or not (state.live or delivery.sequence == state.sequence + 1):
            raise ValueError("Its stream has ended, or lacks an earlier batch.")
        if state.id not in self._streams:
            self._streams[state.id] = Stream(state, self.gallery, self._settings)
        stored = self._streams[state.id].store(delivery.batch)
        state.sequence, state.closed = delivery.sequence, delivery.batch.final
        save_stream(self.gallery.database, state)
        return stored

    def _settle(self, state: StreamState) -> None:
        self._streams.pop(state.id, None)
        if not state.settled:
            self._pass_on(self.gallery.settle(state.recording))
        state.settled = True
        self._file_ended |= not state.live
        save_stream(self.gallery.database, state)

    def _pass_on(self, stored: Stored) -> None:
        self._linker.update(self.gallery, stored)
        self._events += self._watcher.update(self.gallery, stored)
