import numpy as np
import pytest

from deploy.measure.looped_truth import LoopedTruth
from deploy.measure.sightings import delay_figures


def test_delays_count_from_the_first_true_box_wherever_the_loop_was_joined():
    # In 100 frames at 10 a second, one person crosses from frame 21, and another is never found.
    crossing = [[frame, 1, 5 * frame, 0, 20, 50] for frame in range(21, 81)]
    truth = LoopedTruth(np.array([*crossing, [50, 2, 0, 300, 20, 50]], float), 100, fps=10)
    # The stream's frame 1 is the video's 38. Tracks start 1 s late, and are searchable 1.5 s later.
    rows, searchable = [], []
    for loop in (0, 1, 2):
        for frame in range(31, 81):
            if (number := 100 * loop + frame - 37) >= 1:
                rows.append([number, (number - 1) / 10, 5 * frame, 0, 20, 50, 1])
                searchable.append((100 * loop + 31 - 38) / 10 + 1.5)
    delays = sorted(truth._delays(np.array(rows), np.array(searchable)))
    assert delays == pytest.approx([2.5, np.inf])
    assert delay_figures("x", delays)["x_within_3_s_percent"] == 50
