"""`retrace train embedder`: train a network on labelled images, and save it as ONNX."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deploy.commands.bench import SeedOption
from deploy.commands.options import refuse_overwriting
from deploy.terminal import JsonFlag, print_json, progress, say

OWN = "the recipe's"


def train_embedder(
    datasets: Annotated[
        list[str],
        Argument(
            metavar="DATASET...",
            help="Names from `retrace datasets`, or your own CSV manifests or folders of images.",
        ),
    ],
    out: Annotated[Path, Option(dir_okay=False, help="The .onnx file to write.")],
    root: Annotated[Path | None, Option(help="The folder that holds the named datasets.")] = None,
    recipe: Annotated[
        str, Option(help="embedder, teacher, ide-resnet, ide-vggnet, ide-caffenet or siamese.")
    ] = "embedder",
    backbone: Annotated[str | None, Option(help="A timm model.", show_default=OWN)] = None,
    size: Annotated[
        str | None, Option(metavar="HxW", help="The input, as in 128x64.", show_default=OWN)
    ] = None,
    epochs: Annotated[int | None, Option(min=1, show_default=OWN)] = None,
    batch: Annotated[int | None, Option(min=8, help="Crops a step.", show_default=OWN)] = None,
    learning_rate: Annotated[float | None, Option(show_default=OWN)] = None,
    augmentation: Annotated[
        float | None,
        Option(min=0, max=2, help="How much boxes and light are varied.", show_default=OWN),
    ] = None,
    pretrained: Annotated[
        bool | None, Option(help="Start from the backbone's published weights.", show_default=OWN)
    ] = None,
    teacher: Annotated[
        list[Path] | None,
        Option(exists=True, dir_okay=False, help="An earlier training's checkpoint, to distil."),
    ] = None,
    start: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="An earlier training's checkpoint, to fine-tune."),
    ] = None,
    int8: Annotated[
        bool | None, Option(help="Quantise the convolutions.", show_default="for ResNets")
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonFlag = False,
) -> None:
    """Train a network that describes people. Run it again to resume."""
    from benchmark import embedder
    from reid.networks.recipes import find_recipe

    refuse_overwriting([out, embedder.checkpoint_of(out)], [*datasets, start, *(teacher or [])])
    chosen = find_recipe(
        recipe,
        backbone=backbone,
        size=size,
        epochs=epochs,
        batch=batch,
        learning_rate=learning_rate,
        augmentation=augmentation,
        pretrained=pretrained,
        seed=seed,
    )
    with progress("Training") as advance:
        trained = embedder.train_embedder(
            datasets,
            out,
            root,
            chosen,
            teachers=teacher or [],
            start=start,
            int8=int8,
            progress=advance,
        )
    if as_json:
        print_json(asdict(trained))
    else:
        say(f"Learned from {trained.images:,} images of {trained.people:,} people.")
        say(f"Saved {out}. To score or use it, give it as --feature.")
