"""`retrace train matcher`: fit a matcher on labelled images, or on a site's own footage."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deploy.commands.bench import (
    MultiShotFlag,
    PluginOption,
    RootOption,
    SeedOption,
)
from deploy.commands.options import refuse_overwriting
from deploy.terminal import JsonFlag, print_json, progress, say


def train_matcher(
    dataset: Annotated[
        str | None,
        Argument(
            help="A name from `retrace datasets`, or your own CSV manifest or folder of images."
        ),
    ] = None,
    out: Annotated[Path | None, Option(dir_okay=False, help="The matcher file to write.")] = None,
    site: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Learn from this site's tracks and labels. Without --out it takes the result.",
        ),
    ] = None,
    root: RootOption = None,
    feature: Annotated[
        str | None, Option(help="The appearance feature.", show_default="whos, or the site's")
    ] = None,
    metric: Annotated[str | None, Option(help="The metric to learn.", show_default="xqda")] = None,
    ranker: Annotated[
        str | None, Option(help="How sets of crops are compared.", show_default="aver")
    ] = None,
    pca: Annotated[int | None, Option(min=0, help="Reduce to this many dimensions first.")] = None,
    strips: Annotated[int | None, Option(min=1, help="The feature's number of strips.")] = None,
    multi_shot: MultiShotFlag = False,
    seed: SeedOption = 0,
    plugin: PluginOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit a feature, metric and ranker on labelled images, or a metric on a site's own footage."""
    if site is not None:
        given: dict[str, object] = {"DATASET": dataset, "--root": root, "--metric": metric}
        given |= {"--ranker": ranker, "--pca": pca, "--strips": strips, "--plugin": plugin}
        given |= {"--multi-shot": multi_shot}
        if extra := [name for name, value in given.items() if value]:
            raise ValueError(
                f"{extra[0]} is for training on a dataset. With --site, give only --feature or "
                "--out; `retrace export airport` makes a dataset of a site."
            )
        _train_on_site(site, feature, out, as_json)
        return
    if dataset is None or out is None:
        raise ValueError("Give a DATASET and --out FILE, or else --site DIR.")
    import benchmark
    from benchmark.plugins import load_plugin
    from reid.atomic import check_writable

    refuse_overwriting([out], [dataset, *(plugin or [])])
    check_writable(out)
    for path in plugin or []:
        load_plugin(path)
    data = benchmark.load_dataset(dataset, root, multi_shot=multi_shot)
    parts = feature or "whos", metric or "xqda", ranker or "aver"
    with progress("Describing") as advance:
        matcher = benchmark.train_matcher(
            data, None, *parts, pca=pca, strips=strips, seed=seed, progress=advance
        )
    matcher.save(out)
    if as_json:
        print_json({"file": out, "fingerprint": matcher.fingerprint, **matcher.names})
    else:
        say(f"Saved {' + '.join(matcher.names.values())} ({matcher.fingerprint}) to {out}")


def _train_on_site(site: Path, feature: str | None, out: Path | None, as_json: bool) -> None:
    from pipeline.people.training import train_site_matcher

    refuse_overwriting([out], [*site.glob("*.toml"), *site.glob("gallery.*")])
    with progress("Describing") as advance:
        result = train_site_matcher(site, feature, out, advance)
    matcher, before, after = result.matcher, result.before, result.after
    if as_json:
        figures = vars(result) | {"before": vars(before), "after": vars(after)}
        del figures["matcher"]
        print_json({"file": out, "fingerprint": matcher.fingerprint, **matcher.names, **figures})
        return
    say(f"Looked at {result.tracks} tracks, {result.labelled} of them labelled.")
    if result.learned:
        say(
            f"Bits of evidence for a held-out match: {before.within_tracks:.1f} to "
            f"{after.within_tracks:.1f} within tracks, {before.between_tracks:.1f} to "
            f"{after.between_tracks:.1f} between them."
        )
    else:
        say("No new metric did better on held-out people. More footage or labels may help.")
    named = f"{' + '.join(matcher.names.values())} ({matcher.fingerprint})"
    changed = result.learned or feature
    verb = "now uses" if changed else "keeps"
    say(f"Saved {named} to {out}" if out else f"The site {verb} {named}.")
