"""Cameras and recordings in, a searchable gallery out."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.accounts import Accounts
    from pipeline.datasets import export_airport, export_market
    from pipeline.demo import run_demo
    from pipeline.evaluation import evaluate
    from pipeline.forgetting import forget
    from pipeline.health import CameraHealth, camera_health
    from pipeline.keys import make_key, revoke_key
    from pipeline.mot.exporting import export_mot
    from pipeline.mot.text import read_mot, write_mot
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
    from pipeline.relay.running import run_worker
    from pipeline.runs.clips import sample_clips
    from pipeline.runs.recordings import Recording
    from pipeline.runs.running import RunResult, run
    from pipeline.searching.contact_sheet import save_matches, save_tracks
    from pipeline.searching.photos import find_people
    from pipeline.searching.searcher import Match, Searcher, search
    from pipeline.settings import Settings
    from pipeline.sightings import export_sightings
    from pipeline.site import Site
    from pipeline.standalone.detecting import detect_video
    from pipeline.standalone.rendering import render_tracks
    from pipeline.standalone.tracking import track_video
    from pipeline.store import Track
    from pipeline.watches import Event, Watch, add_watch, list_watches, remove_watch

_HOMES = {
    "Accounts": "accounts",
    "CameraHealth": "health",
    "Event": "watches",
    "Match": "searching.searcher",
    "Person": "people",
    "Recording": "runs.recordings",
    "RunResult": "runs.running",
    "Searcher": "searching.searcher",
    "Settings": "settings",
    "Site": "site",
    "Track": "store",
    "Watch": "watches",
    "add_watch": "watches",
    "camera_health": "health",
    "detect_video": "standalone.detecting",
    "evaluate": "evaluation",
    "export_airport": "datasets",
    "export_market": "datasets",
    "export_mot": "mot.exporting",
    "export_sightings": "sightings",
    "find_people": "searching.photos",
    "forget": "forgetting",
    "link_people": "people",
    "list_people": "people",
    "list_watches": "watches",
    "make_key": "keys",
    "merge_people": "people",
    "person": "people",
    "read_mot": "mot.text",
    "remove_watch": "watches",
    "rename_person": "people",
    "render_tracks": "standalone.rendering",
    "revoke_key": "keys",
    "run": "runs.running",
    "run_demo": "demo",
    "run_worker": "relay.running",
    "sample_clips": "runs.clips",
    "save_matches": "searching.contact_sheet",
    "save_tracks": "searching.contact_sheet",
    "search": "searching.searcher",
    "split_person": "people",
    "track_video": "standalone.tracking",
    "train_site_matcher": "people.training",
    "undo": "people",
    "write_mot": "mot.text",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    # Deferred, so that importing one module, as `retrace --help` does, does not load the rest.
    if name in _HOMES:
        return getattr(import_module(f"pipeline.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
