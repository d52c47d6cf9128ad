from itertools import count

import numpy as np
import pytest

from pipeline.camera.crops import decode_crop, encode_crop
from pipeline.people import Linker
from pipeline.site import Site
from pipeline.transport.messages import Batch, Crop, Piece, pack_path, pack_vector
from pipeline.watches import Watcher
from reid import Matcher


class Street:
    """Plays the hub: people in patchwork outfits pass a camera, one after another."""

    def __init__(self, site):
        self.site, self._numbers, self._random = site, count(1), np.random.default_rng(0)
        self.use(Matcher())

    def use(self, matcher):
        self.site.use_matcher(matcher)
        self.matcher, self.watcher = matcher, Watcher(matcher, self.site.settings)
        self._linker = Linker(matcher, self.site.settings)

    def picture(self, person):
        patches = np.random.default_rng(person).integers(20, 236, (8, 2, 3))
        noise = self._random.integers(-4, 5, (128, 48, 3))
        return (patches.repeat(16, 0).repeat(24, 1) + noise).astype(np.uint8)

    def walk(self, people, camera="gate", tracklet=None, ended=True):
        """Store a track of each; return their ids and the events. `tracklet` continues one."""
        tracks, events = [], []
        with self.site.writing() as gallery, gallery.transaction():
            recording = gallery.begin_connection(camera, "rtsp://camera.invalid/", 1e9, "one")
            for person in people:
                number = next(self._numbers)
                key, frame, time = tracklet or number, 10 * number, 20.0 * number
                jpeg = encode_crop(self.picture(person))
                vector = pack_vector(self.matcher.describe([decode_crop(jpeg)])[0])
                path = pack_path(np.array([[frame, time, 10, 10, 48, 128, 1]]))
                piece = Piece(key, path, ended, [Crop(frame, time, 1, jpeg, vector)])
                decided = {} if tracklet not in (None, number) else {key: key}
                stored = gallery.add(recording, Batch(frame, time, [piece]), decided, 8)
                self._linker.update(gallery, stored)
                self._linker.link_waiting(gallery)
                events += self.watcher.update(gallery, stored)
                tracks.append(max(stored.changed))
            if ended:
                self._linker.update(gallery, gallery.settle(recording))
                self._linker.link_waiting(gallery)
        return tracks, events


@pytest.fixture
def street(tmp_path):
    """Tracks 1 to 16 show people 1 to 16."""
    made = Street(Site.create(tmp_path / "site"))
    made.walk(range(1, 17))
    return made
