"""Live cameras in a worker: reader threads fetch packets, and one thread does all the work."""

from pipeline.live.follower import Outlet
from pipeline.live.loop import check_camera, run_cameras

__all__ = ["Outlet", "check_camera", "run_cameras"]
