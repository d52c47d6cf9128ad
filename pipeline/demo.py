"""The whole path on a simulated site, scored against the simulator's truth."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipeline.contact_sheet import save_matches
from pipeline.evaluation import SearchScore, score_search, true_people
from pipeline.progress import Progress, no_progress
from pipeline.running import RunResult, run
from pipeline.searching import Match, search
from pipeline.simulator import simulate_site
from pipeline.site import Site
from pipeline.store import Track

FOOTAGE = "simulated-footage"


@dataclass(frozen=True)
class DemoResult:
    run: RunResult
    probe: Track
    matches: list[Match]
    people: dict[int, int]  # each track's true person
    score: SearchScore
    sheet: Path


def run_demo(folder: str | os.PathLike[str], progress: Progress = no_progress) -> DemoResult:
    """Render three cameras into `folder`, make a site of it, and search with the longest track."""
    folder = Path(folder)
    if not (folder / FOOTAGE).is_dir():
        if folder.is_dir() and any(folder.iterdir()):
            raise FileExistsError(f"{folder} holds other things. Give the demo an empty folder.")
        Site.create(folder)
    simulated = simulate_site(folder / FOOTAGE, progress=progress)
    sources = [f"{camera}={video}" for camera, video in simulated.videos.items()]
    result = run(sources, folder, progress=progress)
    site = Site(folder)
    people = true_people(site, simulated.truth)
    probe = max(site.tracks(), key=lambda track: track.end - track.start)
    others = [camera for camera in simulated.videos if camera != probe.camera]
    matches = search(site, track=probe.id, cameras=others, top=5)
    sheet = folder / "search.png"
    save_matches(sheet, site, probe.id, matches)
    return DemoResult(result, probe, matches, people, score_search(site, people), sheet)
