from dataclasses import dataclass

import numpy as np
import pytest

from pipeline import Recording, Site
from pipeline.camera.crops import encode_crop
from pipeline.people import Linker, linker
from pipeline.transport.messages import Batch, Crop, Piece, pack_path, pack_vector
from reid import Matcher

FPS = 10
JPEG = encode_crop(np.zeros((32, 16, 3), np.uint8))


@dataclass(frozen=True)
class Visit:
    who: int
    camera: str
    start: float
    end: float


class Building:
    """A site whose people are vectors: a look each, a shift for each camera, and noise."""

    def __init__(self, folder, settings="", noise=0.4, offset=0.0):
        self.site = Site.create(folder)
        self.site.settings_file.write_text(f"[people]\n{settings}")
        self.matcher = Matcher("histlbp")
        self.site.use_matcher(self.matcher)
        self.noise, self.offset = noise, offset
        self.tracks = {}

    def vectors(self, visit, crops=4):
        def draw(*seed, shape=48):
            return np.random.default_rng(seed).normal(size=shape)

        camera = sum(visit.camera.encode())
        look = draw(0, visit.who) + 0.5 * draw(1, camera)
        noise = draw(2, visit.who, camera, round(visit.start * FPS), shape=(crops + 1, 48))
        return look + self.noise * (noise[0] + noise[1:]) + self.offset

    def store(self, visits, live=False, settle=True):
        """Send the visits to the linker in the order given, as a hub would."""
        with self.site.writing() as gallery, gallery.transaction():
            linking = Linker(self.matcher, self.site.settings)
            recordings = {
                camera: self._begin(gallery, camera, live)
                for camera in sorted({visit.camera for visit in visits})
            }
            for visit in visits:
                number = len(self.tracks) + 1
                batch = Batch(round(visit.end * FPS) + 1, visit.end, [self._piece(number, visit)])
                stored = gallery.add(recordings[visit.camera], batch, {number: number}, 8, -1)
                linking.update(gallery, stored)
                (self.tracks[visit],) = stored.changed
            if settle:
                linking.settle(gallery)
        return self

    def see(self, *visits, **options):
        return self.store([Visit(*visit) for visit in visits], **options)

    def people(self):
        """Each person's track ids."""
        people = {}
        for track in self.site.tracks():
            people.setdefault(track.person, set()).add(track.id)
        return people

    def person_of(self, track):
        with self.site.reading() as gallery:
            return gallery.track(track).person

    def groups(self):
        visits = {track: visit for visit, track in self.tracks.items()}
        return {frozenset(map(visits.get, tracks)) for tracks in self.people().values()}

    def true_groups(self):
        everyone = {visit.who for visit in self.tracks}
        return {frozenset(v for v in self.tracks if v.who == who) for who in everyone}

    @staticmethod
    def crowd(people, visits=3, seed=0, first=100, apart=6):
        """People who each pass some of three cameras, in order of time."""
        random, planned = np.random.default_rng(seed), []
        for who in range(first, first + people):
            start = random.uniform(0, apart * people)
            for camera in random.choice(["gate", "hall", "yard"], visits).tolist():
                planned.append(Visit(who, camera, round(start, 1), round(start + 5, 1)))
                start += random.uniform(8, 60)
        return sorted(planned, key=lambda visit: visit.start)

    def _begin(self, gallery, camera, live):
        if live:
            return gallery.begin_connection(camera, "rtsp://camera", 1e9, str(len(self.tracks)))
        file = self.site.folder / f"{camera}-{len(self.tracks)}.mp4"
        file.write_text(file.name)
        return gallery.begin_recording(Recording(camera, str(file), started_at=1e9))

    def _piece(self, number, visit):
        times = visit.start, visit.end
        path = np.array([[round(at * FPS) + 1, at, number, 20, 40, 100, 1] for at in times])
        crops = [Crop(1, visit.start, 1, JPEG, pack_vector(one)) for one in self.vectors(visit)]
        return Piece(number, pack_path(path), True, crops)


@pytest.fixture
def building(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(linker, "PAUSE", 0)
    return lambda *settings, **options: Building(
        tmp_path_factory.mktemp("site"), *settings, **options
    )
