from datetime import UTC, datetime

import pytest

from pipeline import Settings
from pipeline.runs.planning import plan

NINE = datetime(2027, 1, 4, 9, tzinfo=UTC)


def test_a_cameras_further_files_follow_its_start(walk):
    sources = [f"{camera}={walk.video}" for camera in ("gate", "hall", "Gate")]
    starts = [one.started_at - NINE.timestamp() for one in plan(sources, Settings(), NINE)]
    assert starts == pytest.approx([0, 0, 12])


def test_each_camera_can_have_a_start_of_its_own(walk):
    sources = [f"gate={walk.video}", f"hall={walk.video}"]
    gate, hall = plan(sources, Settings(), {"GATE": NINE, "hall": NINE.replace(minute=1)})
    assert hall.started_at - gate.started_at == 60
    with pytest.raises(ValueError, match=r"'yard'.*gate, hall"):
        plan(sources, Settings(), {"yard": NINE})
    with pytest.raises(ValueError, match="Live cameras need none"):
        plan(["rtsp://127.0.0.1/gate"], Settings(), NINE)
