import numpy as np
import pytest

from pipeline import Searcher
from pipeline.people import calibration, linker
from pipeline.site import default_matcher
from pipeline.video import read_image
from reid.calibration import Calibration


def test_probes_of_whom_half_are_absent_raise_about_the_alarms_asked_for(
    building, shared_data, monkeypatch
):
    monkeypatch.setattr(linker, "PAUSE", 1e6)
    matcher, site, vectors = default_matcher(), building(), {}
    for camera, people in ("cam_a", 200), ("cam_b", 100):
        files = sorted((shared_data / "VIPeR" / camera).glob("*.bmp"))[:people]
        vectors[camera] = matcher.describe([*map(read_image, files)])
    site.vectors = lambda visit: vectors[visit.camera][[visit.who]]
    site.see(
        *((who, "cam_a", who, who + 0.5) for who in range(200)),
        *((who, "cam_b", 300 + 7 * who % 100, 300.5 + 7 * who % 100) for who in range(100)),
    )
    searcher = Searcher(site.site)
    best = [searcher.search(track=track, top=1)[0] for track in range(101, 201)]
    confidences = np.array([match.confidence for match in best])
    assert np.mean([match.confident for match in best]) <= 0.12
    assert 0.12 <= np.mean(confidences >= 1 - 0.3) <= 0.5


@pytest.mark.parametrize("offset", [0, 300])
def test_confidence_separates_right_from_wrong_whatever_offset_vectors_share(building, offset):
    site = building(noise=0.3, offset=offset)
    site.store(site.crowd(12))
    searcher, who = Searcher(site.site), {track: visit.who for visit, track in site.tracks.items()}
    for probe in who:
        confident = {match.track.id for match in searcher.search(track=probe) if match.confident}
        assert confident == {track for track in who if who[track] == who[probe]} - {probe}


def test_calibration_follows_the_site_from_its_first_track(building):
    site, seen = building(), []
    for visits in [], site.crowd(1, visits=1), site.crowd(20, first=200):
        with site.store(visits).site.reading() as gallery:
            seen.append(calibration(gallery, site.matcher))
            assert calibration(gallery, site.matcher) == seen[-1]
    assert seen[0] == seen[1] == Calibration()
    assert seen[2].typical == pytest.approx(1, abs=0.05)
