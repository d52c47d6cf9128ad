"""The dataset card: README.md for people, and dataset.json with the same numbers for programs."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple
from pathlib import Path

from pipeline.datasets.layout import Layout
from pipeline.datasets.statistics import Statistics

CARD, DESCRIPTION = "README.md", "dataset.json"
FORMAT = "retrace-dataset-1"
_LABELLED_BY = {
    "user": "labelled by users",
    "truth": "labelled from truth files",
    "model": "**model-labelled**, and so not truth",
    "none": "unlabelled",
}
_UNLABELLED = "An unlabelled track counts as a distractor, though it may show a probe's person."
_GAPS = "Someone for whom the truth has no box counts as a false detection."
_LEFT_OUT = "{} crops were left out because the truth does not settle whom they show."
_TEMPLATE = """\
# A re-identification dataset in the {layout} layout

Retrace's detector and tracker found every box, and their mistakes were kept.
Images are 128×64{blurred}.
`manifest.csv` gives each one's clip, time, box, tracklet and the source of its label.

These are pictures of people. Check that you may keep and share them.

{summary}

Distractors are the images of everyone and everything that only one camera is known to have seen.
Of the images, {labels}.{caveats}

## Protocol

{protocol} The seed is {seed}.

{split}

## Box sizes

In the camera's own pixels, at the 5th, 50th and 95th percentiles, without false detections.

{boxes}

## Crowd density by hour

Tracks in view, without false detections or scenery.
Hours count from the start of the recording where its date is unknown.

{crowds}
"""


def write_card(folder: Path, layout: Layout, found: Statistics, seed: int, blurred: bool) -> None:
    settings = {"format": FORMAT, "layout": layout.name, "seed": seed, "blurred_heads": blurred}
    (folder / DESCRIPTION).write_text(
        json.dumps(settings | asdict(found), indent=2) + "\n", "utf-8"
    )
    summary = {
        "People": found.people,
        "Paired people": found.paired_people,
        "Boxes": found.images,
        "False detections": found.false_detections,
        "Distractors": found.distractors,
        "Boxes a person": found.images_per_person,
        "Cameras": len(found.cameras),
        "Clips": found.clips,
        "Tracks": found.tracks,
        "Tracklets": found.tracklets,
    }
    split = {
        "Training people": found.training_people,
        "Test people": found.paired_people - found.training_people,
        "Probes": found.probes,
        "Gallery images": found.gallery,
    }
    boxes = [
        [
            one.name,
            one.number,
            one.images,
            *(" / ".join(map(str, sizes)) for sizes in (one.heights, one.widths)),
        ]
        for one in found.cameras
    ]
    card = _TEMPLATE.format(
        layout=layout.name.title(),
        blurred=", with the heads blurred" * blurred,
        summary=_table(list(summary), [summary.values()]),
        labels="; ".join(f"{count} are {_LABELLED_BY[by]}" for by, count in found.labels.items()),
        caveats=_caveats(found),
        protocol=layout.protocol,
        seed=seed,
        split=_table(list(split), [split.values()]),
        boxes=_table(["Camera", "Number", "Boxes", "Height", "Width"], boxes),
        crowds=_table(
            ["Camera", "Hour", "Minutes filmed", "Tracks", "Mean in view", "Most in view"],
            map(astuple, found.crowds),
        ),
    )
    (folder / CARD).write_text(card, "utf-8", newline="\n")


def _caveats(found: Statistics) -> str:
    caveats = {
        _UNLABELLED: found.unlabelled,
        _GAPS: "truth" in found.labels,
        _LEFT_OUT.format(found.left_out): found.left_out,
    }
    return "".join(f"\n{text}" for text, applies in caveats.items() if applies)


def _table(titles: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        escaped = (re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", str(cell)) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    return "\n".join([line(titles), "|---" * len(titles) + "|", *map(line, rows)])
