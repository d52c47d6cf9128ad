"""One worker's pass over one recording, taken up from wherever the gallery has it."""

import time

from msgspec.structs import replace

from pipeline.hub.associating import associate, build_associator
from pipeline.hub.seam import OVERLAP_SECONDS, Seam
from pipeline.settings import Settings
from pipeline.store import GalleryWriter, Stored
from pipeline.store.streams import StreamState, last_tracklets
from pipeline.transport.messages import Batch, Piece, pack_path, unpack_path
from tracking import TrackletPiece
from tracking.tracklets import FRAME


class Stream:
    """The recording must be settled. Memory depends on who is in view, not on for how long."""

    def __init__(self, state: StreamState, gallery: GalleryWriter, settings: Settings) -> None:
        self.state, self.heard_at = state, time.monotonic()
        self._gallery, self._max_crops = gallery, settings.gallery.crops_per_track
        self._associator = associator = build_associator(settings.tracking)
        self._linger = associator.max_gap + associator.delay + 1
        tails = last_tracklets(gallery.database, state.recording, self._linger + OVERLAP_SECONDS)
        still_open = {number for number, _ in state.following.values()}
        track_ends = {tail.track: tail for tail in tails}.values()
        for tail in track_ends:
            piece = TrackletPiece(tail.number, tail.path, ended=tail.number not in still_open)
            associator.resume(piece, tail.vectors, track=tail.number)
        if state.frame <= state.cut:
            state.people = {tail.number for tail in track_ends if not tail.scenery}
        continuable = {tail.number for tail in track_ends} - still_open
        self._seam = Seam(state.cut, {tail.number: tail.path for tail in tails}, continuable)

    def store(self, batch: Batch) -> Stored | None:
        """None for a batch that only repeats what an earlier pass stored."""
        state = self.state
        if batch.frame < state.frame or batch.time < state.time:
            raise ValueError(f"Its frame {batch.frame} is earlier than frame {state.frame}.")
        pieces = list(filter(None, map(self._new_part, batch.pieces)))
        state.frame, state.time, self.heard_at = batch.frame, batch.time, time.monotonic()
        finished = batch.final and not batch.cut_short
        if batch.frame <= state.cut and not finished:
            return None
        batch = replace(batch, frame=max(batch.frame, state.cut), pieces=pieces)
        decided = associate(self._associator, batch)
        batch.final, state.settled = finished, finished
        return self._gallery.add(state.recording, batch, decided, self._max_crops, self._linger)

    def _new_part(self, piece: Piece) -> Piece | None:
        """What the gallery lacks of a piece, under the gallery's number for its tracklet."""
        following, tracklet = self.state.following, piece.tracklet
        if known := following.pop(tracklet, None):
            number, stored_until = known
            path, crops = unpack_path(piece.path), piece.crops
            if len(path) and path[0, FRAME] <= stored_until:
                raise ValueError(f"Its tracklet {tracklet} goes back to frame {path[0, FRAME]:g}.")
        elif whole := self._seam.crossing(piece):
            path = unpack_path(whole.path)
            continued, stored_until = self._seam.recognise(path)
            number = continued or self.state.numbers_used + tracklet
            path = path[path[:, FRAME] > stored_until]
            crops = [crop for crop in whole.crops if crop.frame > stored_until]
            if not len(path):
                return None
        else:
            return None
        if not piece.ended:
            following[tracklet] = number, float(path[-1, FRAME]) if len(path) else stored_until
        # A new tracker did not see someone walk in, and could take them for a poster.
        scenery = piece.scenery and number not in self.state.people
        return Piece(number, pack_path(path), piece.ended, crops, scenery)
