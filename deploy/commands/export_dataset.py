"""`retrace export airport` and `retrace export market`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from deploy.commands.bench import SeedOption
from deploy.commands.evaluate import TRUTH
from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, notify, print_json, print_table, progress, say

if TYPE_CHECKING:
    from pipeline.datasets import Exported

OutOption = Annotated[
    Path, Option(metavar="DIR", help="A new or empty folder, or an earlier export to replace.")
]
TruthOption = Annotated[list[str] | None, TRUTH]
CamerasOption = Annotated[list[str] | None, Option("--camera", help="Only these cameras.")]
ModelLabelsFlag = Annotated[
    bool, Option("--model-labels", help="Fill gaps with the linker's guesses, marked as such.")
]
BlurFlag = Annotated[
    bool, Option("--blur-heads", help="Blur the top of each image, and all of a false one.")
]


def export_airport(
    site: SiteOption,
    out: OutOption,
    probe_camera: Annotated[
        str | None, Option(help="Default: the one that saw most of the people who reappear.")
    ] = None,
    truth: TruthOption = None,
    cameras: CamerasOption = None,
    model_labels: ModelLabelsFlag = False,
    blur_heads: BlurFlag = False,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """Write the crops and labels as an Airport-style dataset, for `retrace bench airport`."""
    options = {"cameras": cameras or (), "model_labels": model_labels, "blur_heads": blur_heads}
    _export("airport", site, out, truth, as_json, probe_camera=probe_camera, seed=seed, **options)


def export_market(
    site: SiteOption,
    out: OutOption,
    msmt17: Annotated[
        bool,
        Option("--msmt17", help="MSMT17's layout instead, for over 6 cameras or 1,501 people."),
    ] = False,
    truth: TruthOption = None,
    cameras: CamerasOption = None,
    model_labels: ModelLabelsFlag = False,
    blur_heads: BlurFlag = False,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """Write the crops and labels in Market-1501's layout, for torchreid and fast-reid."""
    options = {"cameras": cameras or (), "model_labels": model_labels, "blur_heads": blur_heads}
    _export("msmt17" if msmt17 else "market", site, out, truth, as_json, seed=seed, **options)


def _export(
    layout: str, site: Path, out: Path, truth: list[str] | None, as_json: bool, **options: Any
) -> None:
    from pipeline.datasets.exports import export_dataset
    from pipeline.mot.truth import parse_truth

    files = parse_truth(truth or [])
    with progress("Exporting") as advance:
        exported = export_dataset(site, out, layout, truth=files, progress=advance, **options)
    if as_json:
        print_json(asdict(exported))
    else:
        _print_summary(exported)


def _print_summary(exported: Exported) -> None:
    found = exported.statistics
    counts = {
        "Images": found.images,
        "People": found.people,
        "Paired": found.paired_people,
        "Training": found.training_people,
        "False images": found.false_detections,
        "Probes": found.probes,
        "Gallery": found.gallery,
    }
    print_table(list(counts), [list(counts.values())])
    if guessed := found.labels.get("model"):
        notify(f"{guessed} images are model-labelled.")
    if found.unlabelled:
        notify(f"{found.unlabelled} images have no label, and count as distractors.")
    say(f"Wrote {exported.folder}. Its README.md is the dataset card.")
