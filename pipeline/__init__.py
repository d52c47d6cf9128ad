"""Recorded video in, a searchable gallery out."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.contact_sheet import save_matches, save_tracks
    from pipeline.demo import run_demo
    from pipeline.detecting import detect_video
    from pipeline.exporting import export_mot
    from pipeline.mot import read_mot, write_mot
    from pipeline.recordings import Recording
    from pipeline.rendering import render_tracks
    from pipeline.running import RunResult, run
    from pipeline.searching import Match, search
    from pipeline.settings import Settings
    from pipeline.site import Site
    from pipeline.store import Track
    from pipeline.tracking_video import track_video

_HOMES = {
    "Match": "searching",
    "Recording": "recordings",
    "RunResult": "running",
    "Settings": "settings",
    "Site": "site",
    "Track": "store",
    "detect_video": "detecting",
    "export_mot": "exporting",
    "read_mot": "mot",
    "render_tracks": "rendering",
    "run": "running",
    "run_demo": "demo",
    "save_matches": "contact_sheet",
    "save_tracks": "contact_sheet",
    "search": "searching",
    "track_video": "tracking_video",
    "write_mot": "mot",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    # Deferred, so that importing one module, as `retrace --help` does, does not load the rest.
    if name in _HOMES:
        return getattr(import_module(f"pipeline.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
