"""`retrace train detector`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from deploy.commands.options import refuse_overwriting
from deploy.terminal import JsonFlag, print_json, say


def train_detector(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Saved again after each round.")],
    boxes: Annotated[
        list[Path] | None,
        typer.Option(help="A COCO file, or a MOTChallenge or Pascal folder. May be repeated."),
    ] = None,
    crops: Annotated[
        list[Path] | None, typer.Option(help="A folder of crops, each centred on one person.")
    ] = None,
    negatives: Annotated[
        list[Path] | None, typer.Option(help="A folder of images with nobody in them.")
    ] = None,
    person_share: Annotated[
        float, typer.Option(help="The share of a crop's height that the person fills.")
    ] = 0.6,
    trees: Annotated[int, typer.Option(min=1, max=16384, help="Trees in the last round.")] = 1024,
    windows: Annotated[
        int, typer.Option(min=100, help="Training windows. Each takes 16 kB of memory.")
    ] = 120_000,
    refine: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Keep this detector's trees, and train a refiner for it."
        ),
    ] = None,
    steps: Annotated[int, typer.Option(min=10, help="The refiner's steps of 128 windows.")] = 8000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Train an ACF detector, or its refiner, from annotated images."""
    from detection import training
    from pipeline.annotations import read_boxes, read_crops, read_negatives
    from reid.atomic import check_writable, replacing

    def save(model: training.AcfModel) -> None:
        with replacing(out) as draft:
            model.save(draft)

    if not boxes and not (crops and negatives):
        raise ValueError("Give --boxes, or --crops with --negatives, or all three.")
    refuse_overwriting([out], [*(boxes or [])])
    check_writable(out)
    model = training.AcfModel.load(refine) if refine else None
    images = [image for folder in crops or [] for image in read_crops(folder, person_share)]
    images += [image for folder in negatives or [] for image in read_negatives(folder)]
    images += [image for path in boxes or [] for image in read_boxes(path)]
    logging.getLogger(training.__name__).setLevel(logging.INFO)
    if model:
        save(training.train_refiner(model, images, steps, seed=seed))
        trees = len(model.leaves)
    else:
        training.train_detector(images, trees=trees, windows=windows, seed=seed, checkpoint=save)
    people = sum(len(image.people) for image in images)
    if as_json:
        print_json({"images": len(images), "people": people, "trees": trees, "out": out})
    else:
        say(f"Trained on {people} people in {len(images)} images. Use it with --model {out}.")
