"""HOTA, IDF1 and MOTA, from TrackEval (Luiten et al., IJCV 2021)."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from pipeline.evaluation.frames import ComparedFrame

# Its metrics need only NumPy and SciPy. As a dependency it would bring the desktop OpenCV, whose
# files overwrite those of the headless one.
INSTALL_TRACKEVAL = "pip install --no-deps trackeval"


@dataclass(frozen=True)
class TrackingScore:
    hota: float
    idf1: float
    mota: float
    switches: int


def has_trackeval() -> bool:
    return find_spec("trackeval") is not None


def score_tracking(frames: Sequence[ComparedFrame]) -> TrackingScore:
    """Score frames as one sequence."""
    with redirect_stdout(io.StringIO()):  # it prints which of its optional packages are missing
        from trackeval.metrics import CLEAR, HOTA, Identity

    found = [frame.found[:, 1].astype(int) for frame in frames]
    data = {"num_timesteps": len(frames), "similarity_scores": [one.overlaps for one in frames]}
    for side, ids in {"gt": [frame.true_ids for frame in frames], "tracker": found}.items():
        known = np.unique(np.concatenate([[], *ids]))
        data[f"{side}_ids"] = [np.searchsorted(known, some) for some in ids]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(known), sum(map(len, ids))
    clear, identity = (
        metric({"PRINT_CONFIG": False}).eval_sequence(data) for metric in (CLEAR, Identity)
    )
    return TrackingScore(
        hota=100 * float(HOTA().eval_sequence(data)["HOTA"].mean()),
        idf1=100 * float(identity["IDF1"]),
        mota=100 * float(clear["MOTA"]),
        switches=int(clear["IDSW"]),
    )
