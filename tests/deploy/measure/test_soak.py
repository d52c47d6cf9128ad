import pytest

from deploy.measure.soak import Sample, _frames
from pipeline.transport.reports import CameraHealth


@pytest.mark.parametrize(("lasts", "dropped_percent"), [(1000, 0), (250, 75)])
def test_a_camera_that_stops_for_good_counts_as_dropping_the_rest(lasts, dropped_percent):
    def sample(time):
        seconds = min(time, lasts)
        gate = CameraHealth("gate", frames=30 * seconds, last_frame_at=5000.0 + seconds)
        return Sample(time, [gate], 0, 0, 0, 0)

    figures = _frames([sample(0), sample(1000)], fps=30)
    assert figures["dropped_percent"] == pytest.approx(dropped_percent, abs=0.1)
    assert figures["within_1_s_percent"] == pytest.approx(100 - dropped_percent, abs=0.1)
