"""`retrace evaluate` and `retrace label`: a site against MOTChallenge truth."""

from dataclasses import asdict, astuple
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option
from typer.core import TyperCommand

from deploy.commands.bench import spread_lists
from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, print_json, print_table, progress, say

if TYPE_CHECKING:
    from pipeline.evaluation import Evaluation

TRUTH = Option(
    "--truth",
    metavar="CAMERA=FILE...",
    help="MOTChallenge truth for each camera. An id is the same person in every file.",
)
IDS_SHOWN = 20


def evaluate(
    site: SiteOption, truth: Annotated[list[str], TRUTH], as_json: JsonFlag = False
) -> None:
    """Score a site's detection, tracking, linking and search against truth."""
    from pipeline import evaluation
    from pipeline.mot.truth import parse_truth

    with progress("Scoring") as advance:
        scores = evaluation.evaluate(site, parse_truth(truth), advance)
    if as_json:
        print_json(asdict(scores))
    else:
        _print_boxes(scores)
        _print_tracks(scores)
        _print_search(scores)


def label(site: SiteOption, truth: Annotated[list[str], TRUTH], as_json: JsonFlag = False) -> None:
    """Keep identities from truth files as the site's labels."""
    from pipeline.labelling import label_from_truth
    from pipeline.mot.truth import parse_truth

    labelled = label_from_truth(site, parse_truth(truth))
    if as_json:
        print_json(asdict(labelled))
    else:
        say(f"Labelled {labelled.tracks} tracks as {labelled.people} people.")


def _print_boxes(scores: Evaluation) -> None:
    rows = [[one.camera, *_cells(*astuple(one.detection))] for one in scores.cameras]
    print_table(["Detection", "AP", "Log-average miss rate", "Recall", "Precision"], rows)
    tracking = [(one.camera, one.tracking) for one in scores.cameras]
    rows = [
        [name, *_cells(one.hota, one.idf1, one.mota), str(one.switches)]
        for name, one in [*tracking, ("people, across cameras", scores.across_cameras)]
        if one
    ]
    if rows:
        print_table(["Tracking", "HOTA", "IDF1", "MOTA", "Switches"], rows)


def _print_tracks(scores: Evaluation) -> None:
    rows = [
        [one.camera, one.people, len(one.missed), *map(len, astuple(one.tracks))]
        for one in scores.cameras
    ]
    print_table(["Camera", "People", "Missed", "Clean tracks", "Mixed", "Loose", "False"], rows)
    if mixed := sorted(track for one in scores.cameras for track in one.tracks.mixed):
        listed = ", ".join(map(str, mixed[:IDS_SHOWN])) + ", …" * (len(mixed) > IDS_SHOWN)
        say(f"Tracks that hold more than one person: {listed}")


def _print_search(scores: Evaluation) -> None:
    galleries = {"all tracks": scores.search, "true people": scores.search_among_people}
    rows = [
        [name, one.probes, *_cells(one.rank1, one.rank5, one.rank10, one.map)]
        for name, one in galleries.items()
        if one
    ]
    if not rows:
        say("Search is not scored: no true person has tracks in two cameras.")
        return
    print_table(["Search among", "Probes", "Rank-1", "Rank-5", "Rank-10", "mAP"], rows)
    if scores.persistence:
        first = scores.persistence[0]
        durations = [
            seconds
            for seconds in first.curve
            if any(one.curve[seconds] for one in scores.persistence)
        ]
        titles = [f"{seconds} s" if seconds else "Ever" for seconds in durations]
        rows = [
            [
                f"top {one.top}",
                one.probes,
                *_cells(*map(one.curve.__getitem__, durations), one.lasted),
            ]
            for one in scores.persistence
        ]
        print_table(["Persists in", "Probes", *titles, "At the end"], rows)


def _cells(*values: float) -> list[str]:
    return [f"{value:.1f}" for value in values]


class TruthCommand(TyperCommand):
    """Reads `--truth a=1.txt b=2.txt` as `--truth a=1.txt --truth b=2.txt`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, spread_lists(args, ["--truth", "--camera"]))
