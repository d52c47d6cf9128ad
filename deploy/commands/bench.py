"""`retrace bench`: score features, metrics and rankers on a dataset."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from deploy.terminal import JsonFlag, notify, print_json, print_table, progress

if TYPE_CHECKING:
    from benchmark.experiment import Run
    from benchmark.grid.results import Result

DatasetArgument = Annotated[
    str,
    Argument(help="A name from `retrace datasets`, or your own CSV manifest or folder of images."),
]
RootOption = Annotated[
    Path | None, Option(help="The dataset's folder or its parent; for a manifest, its images'.")
]
MultiShotFlag = Annotated[
    bool, Option("--multi-shot", help="Own data: a person's images in one camera are one set.")
]
PluginOption = Annotated[
    list[Path] | None, Option(help="A Python file that registers your own features or metrics.")
]
SeedOption = Annotated[int, Option(min=0, help="The seed of everything that is drawn at random.")]


class BenchCommand(TyperCommand):
    """Reads `DATASET --feature gog lomo` as `DATASET --feature gog --feature lomo`."""

    LISTS = ("--feature", "--metric", "--ranker", "--pca", "--strips", "--pool")

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or args[0].startswith("-"):  # a bare word might yet be the dataset
            return super().parse_args(ctx, args)
        return super().parse_args(ctx, spread_lists(args, self.LISTS))


def spread_lists(args: list[str], options: Collection[str]) -> list[str]:
    """Repeat each of those options before every further word that follows it."""
    spread: list[str] = []
    for word in args:
        if len(spread) >= 2 and spread[-2] in options and not word.startswith("-"):
            spread.append(spread[-2])
        spread.append(word)
    return spread


def bench(
    dataset: DatasetArgument,
    root: RootOption = None,
    feature: Annotated[
        list[str] | None,
        Option(
            help="Names, `paper` (its eight), `networks`, `all`, timm:MODEL, or a .onnx, .npy or "
            ".mat file.",
            show_default="gog",
        ),
    ] = None,
    metric: Annotated[
        list[str] | None, Option(help="Names, `closed-form` or `all`.", show_default="xqda")
    ] = None,
    ranker: Annotated[
        list[str] | None, Option(help="Names or `all`, for multi-shot data.", show_default="aver")
    ] = None,
    pca: Annotated[
        list[str] | None, Option(metavar="N", help="PCA dimensions to try; 0 is no PCA.")
    ] = None,
    strips: Annotated[
        list[str] | None, Option(metavar="N", help="Numbers of strips to try.")
    ] = None,
    partition: Annotated[
        Path | None, Option(help="Splits: the authors' MAT file, or a JSON file from --out.")
    ] = None,
    random_splits: Annotated[
        bool, Option("--random-splits", help="Draw splits even if official ones are at hand.")
    ] = False,
    splits: Annotated[int | None, Option(min=1, help="Use only the first few splits.")] = None,
    seed: SeedOption = 0,
    multi_shot: MultiShotFlag = False,
    same_camera_rule: Annotated[
        bool, Option(help="Own data: a match must come from another camera than the probe's.")
    ] = True,
    distractors: Annotated[
        bool, Option("--distractors", help="Add Market-1501's 500,000 distractors.")
    ] = False,
    pool: Annotated[
        list[str] | None,
        Option(help="Other datasets whose training people the networks learn from too."),
    ] = None,
    ablations: Annotated[
        bool, Option(help="A set from `retrace export airport`: also score it with faults removed.")
    ] = True,
    plugin: PluginOption = None,
    out: Annotated[
        Path | None, Option(help="Write the report here, adding to earlier runs' results.")
    ] = None,
    cache: Annotated[
        Path | None, Option(help="Keeps finished work.", show_default="~/.cache/retrace/benchmark")
    ] = None,
    jobs: Annotated[int | None, Option(min=1, help="Cores to use.", show_default="all")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score features, metrics and rankers on a re-identification dataset."""
    import msgspec

    from benchmark import load_dataset, run_benchmark
    from benchmark.ablations import is_generated, run_ablations
    from benchmark.plugins import load_plugin

    for path in plugin or []:
        load_plugin(path)
    data = load_dataset(
        dataset,
        root,
        multi_shot=multi_shot,
        same_camera_rule=same_camera_rule,
        distractors=distractors,
    )
    with progress(data.name) as advance:
        run = (run_ablations if ablations and is_generated(data) else run_benchmark)(
            data,
            root=root,
            pool=pool or (),
            features=feature or (dataset if dataset.lower().endswith(".mat") else "gog"),
            metrics=metric or "xqda",
            rankers=ranker or "aver",
            pca=_numbers("--pca", pca),
            strips=_numbers("--strips", strips),
            partition=partition,
            random_splits=random_splits,
            max_splits=splits,
            seed=seed,
            out=out,
            cache_folder=cache,
            jobs=jobs,
            scheduler=scheduler,
            progress=advance,
        )
    if as_json:
        rows = msgspec.to_builtins(run.results)
        print_json([{name: row[name] for name in row if name != "examples"} for row in rows])
    else:
        _print_scores(run)
    _print_notes(run)
    if out:
        notify(f"Report: {out / 'report.html'}")
    if all(result.error for result in run.results):
        raise typer.Exit(1)


def _numbers(option: str, values: list[str] | None) -> list[int]:
    words = " ".join(values or []).replace(",", " ").split()
    if wrong := [word for word in words if not word.isdecimal()]:
        raise ValueError(f"{option} got {wrong[0]!r}; give whole numbers, such as {option} 6,9.")
    return [int(word) for word in words]


def _print_scores(run: Run) -> None:
    scored = sorted((r for r in run.results if not r.error), key=lambda r: -(r.rank1 or 0))
    titles, name = ["rank-1", "rank-5", "rank-10", "mAP"], run.results[0].dataset
    if rows := [[one.label, *_score_cells(one)] for one in scored if one.dataset == name]:
        print_table([name, *titles], rows)
    ablated = [one for one in run.results if one.dataset != name and not one.error]
    for label in dict.fromkeys(one.label for one in ablated):
        alike = [one for one in ablated if one.label == label]
        rows = [
            [one.dataset.partition("/")[2], str(one.probes), *_score_cells(one)] for one in alike
        ]
        print_table([f"{label}, by tracklet", "probes", *titles], rows)


def _score_cells(result: Result) -> list[str]:
    interval = f" ± {result.intervals['rank1']:.1f}" if result.intervals else ""
    others = (f"{value:.1f}" for value in (result.rank5, result.rank10, result.map))
    return [f"{result.rank1:.1f}{interval}", *others]


def _print_notes(run: Run) -> None:
    if scored := next((result for result in run.results if not result.error), None):
        notify(f"Splits: {len(scored.per_split['rank1'])}, {scored.splits}.")
        if scored.unmatched_probes:
            notify(
                f"{scored.unmatched_probes} of {scored.probes} probes have no match in their "
                "gallery and are not scored."
            )
    for reason in dict.fromkeys(skipped.reason for skipped in run.skipped):
        notify(f"Skipped: {reason}")
    for result in run.results:
        if result.error:
            notify(f"Failed: {result.label}: {result.error}")
