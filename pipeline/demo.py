"""The whole path on a simulated site, scored against the simulator's truth."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipeline.evaluation import SearchScore, score_search, true_people
from pipeline.people import Person, list_people
from pipeline.progress import Progress, no_progress
from pipeline.runs.running import RunResult, run
from pipeline.searching.contact_sheet import save_matches
from pipeline.searching.searcher import Match, search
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
    linked: list[Person]  # those whom the site followed from one camera to another

    def same_person(self, *tracks: Track) -> bool:
        """Whether the simulator's truth says that these tracks all show one person."""
        shown = {self.people.get(track.id) for track in tracks}
        return len(shown) == 1 and None not in shown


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
    tracks = site.tracks()
    probe = max(tracks, key=lambda track: track.end - track.start)
    others = [camera for camera in simulated.videos if camera != probe.camera]
    matches = search(site, track=probe.id, cameras=others, top=5)
    sheet = folder / "search.png"
    save_matches(sheet, site, probe.id, matches)
    everyone = reversed(list_people(site, limit=len(tracks)))
    linked = [one for one in everyone if len({track.camera for track in one.tracks}) > 1]
    return DemoResult(result, probe, matches, people, score_search(site, people), sheet, linked)
