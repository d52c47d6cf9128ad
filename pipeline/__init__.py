"""Cameras and recordings in, a searchable gallery out."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.accounts import Accounts
    from pipeline.clips import sample_clips
    from pipeline.contact_sheet import save_matches, save_tracks
    from pipeline.datasets import export_airport, export_market
    from pipeline.demo import run_demo
    from pipeline.detecting import detect_video
    from pipeline.evaluation import evaluate
    from pipeline.exporting import export_mot
    from pipeline.forgetting import forget
    from pipeline.health import CameraHealth, camera_health
    from pipeline.keys import make_key, revoke_key
    from pipeline.mot import read_mot, write_mot
    from pipeline.people import (
        Person,
        link_people,
        list_people,
        merge_people,
        person,
        rename_person,
        split_person,
        undo,
    )
    from pipeline.people.training import train_site_matcher
    from pipeline.photos import find_people
    from pipeline.recordings import Recording
    from pipeline.relay.running import run_worker
    from pipeline.rendering import render_tracks
    from pipeline.running import RunResult, run
    from pipeline.searching import Match, Searcher, search
    from pipeline.settings import Settings
    from pipeline.sightings import export_sightings
    from pipeline.site import Site
    from pipeline.store import Track
    from pipeline.tracking_video import track_video
    from pipeline.watches import Event, Watch, add_watch, list_watches, remove_watch

_HOMES = {
    "Accounts": "accounts",
    "CameraHealth": "health",
    "Event": "watches",
    "Match": "searching",
    "Person": "people",
    "Recording": "recordings",
    "RunResult": "running",
    "Searcher": "searching",
    "Settings": "settings",
    "Site": "site",
    "Track": "store",
    "Watch": "watches",
    "add_watch": "watches",
    "camera_health": "health",
    "detect_video": "detecting",
    "evaluate": "evaluation",
    "export_airport": "datasets",
    "export_market": "datasets",
    "export_mot": "exporting",
    "export_sightings": "sightings",
    "find_people": "photos",
    "forget": "forgetting",
    "link_people": "people",
    "list_people": "people",
    "list_watches": "watches",
    "make_key": "keys",
    "merge_people": "people",
    "person": "people",
    "read_mot": "mot",
    "remove_watch": "watches",
    "rename_person": "people",
    "render_tracks": "rendering",
    "revoke_key": "keys",
    "run": "running",
    "run_demo": "demo",
    "run_worker": "relay.running",
    "sample_clips": "clips",
    "save_matches": "contact_sheet",
    "save_tracks": "contact_sheet",
    "search": "searching",
    "split_person": "people",
    "track_video": "tracking_video",
    "train_site_matcher": "people.training",
    "undo": "people",
    "write_mot": "mot",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    # Deferred, so that importing one module, as `retrace --help` does, does not load the rest.
    if name in _HOMES:
        return getattr(import_module(f"pipeline.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
