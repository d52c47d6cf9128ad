"""`retrace train matcher`: fit a matcher on labelled images and save it as one file."""

from pathlib import Path
from typing import Annotated

from typer import Option

from deploy.commands.bench import (
    DatasetArgument,
    MultiShotFlag,
    PluginOption,
    RootOption,
    SeedOption,
)
from deploy.commands.options import refuse_overwriting
from deploy.terminal import JsonFlag, print_json, progress, say


def train_matcher(
    dataset: DatasetArgument,
    out: Annotated[Path, Option(dir_okay=False, help="The matcher file to write.")],
    root: RootOption = None,
    feature: Annotated[str, Option(help="The appearance feature.")] = "whos",
    metric: Annotated[str, Option(help="The metric to learn.")] = "xqda",
    ranker: Annotated[str, Option(help="How sets of crops are compared.")] = "aver",
    pca: Annotated[int | None, Option(min=0, help="Reduce to this many dimensions first.")] = None,
    strips: Annotated[int | None, Option(min=1, help="The feature's number of strips.")] = None,
    multi_shot: MultiShotFlag = False,
    seed: SeedOption = 0,
    plugin: PluginOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit a feature, metric and ranker on labelled images, and save them as one file."""
    import benchmark
    from benchmark.plugins import load_plugin

    refuse_overwriting([out], [dataset, *(plugin or [])])
    for path in plugin or []:
        load_plugin(path)
    data = benchmark.load_dataset(dataset, root, multi_shot=multi_shot)
    with progress("Describing") as advance:
        matcher = benchmark.train_matcher(
            data, None, feature, metric, ranker, pca=pca, strips=strips, seed=seed, progress=advance
        )
    matcher.save(out)
    if as_json:
        print_json({"file": out, "fingerprint": matcher.fingerprint, **matcher.names})
    else:
        say(f"Saved {' + '.join(matcher.names.values())} ({matcher.fingerprint}) to {out}")
