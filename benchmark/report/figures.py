"""The report's charts, as SVG."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import matplotlib
import msgspec
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from benchmark.grid.results import Result

COLOURED = 10
SHOWN_RANKS = 30
STYLE = {
    "text.parse_math": False,  # names come from users
    "svg.fonttype": "none",
    "svg.hashsalt": "retrace",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#eceef1",
    "axes.axisbelow": True,
    "legend.frameon": False,
}


def cmc_chart(ranked: Sequence[Result]) -> bytes:
    """The best ten curves in colour over the rest in grey, beside their rank-1 intervals."""
    best, ranks = ranked[:COLOURED], range(1, SHOWN_RANKS + 1)
    with _figure(10, 3.8) as (figure, svg):
        curves, dots = figure.subplots(1, 2, width_ratios=(3, 2))
        rest = [list(zip(ranks, result.cmc, strict=False)) for result in ranked[COLOURED:]]
        curves.add_collection(LineCollection(rest, colors="#c9cdd3", linewidths=0.5))
        for place, result in enumerate(best):
            colour = f"C{place}"
            curves.plot(ranks, result.cmc[:SHOWN_RANKS], color=colour, zorder=20 - place)
            interval = result.intervals.get("rank1")
            dots.errorbar(result.cmc[0], place, xerr=interval, fmt="o", color=colour, capsize=3)
        curves.set(xlabel="Rank", ylabel="Probes matched (%)", xlim=(1, SHOWN_RANKS), ylim=(0, 101))
        curves.set_xticks([1, *range(5, SHOWN_RANKS + 1, 5)])
        dots.set_yticks(range(len(best)), [result.label for result in best])
        lowest, highest = dots.get_xlim()  # an interval over a few splits can pass 0 or 100
        dots.set(xlim=(max(lowest, -1), min(highest, 101)), ylim=(len(best) - 0.5, -0.5))
        dots.set_xlabel("Rank-1 (%)" + ", with 95 % interval" * bool(best[0].intervals))
    return svg.getvalue()


def sweep_charts(ranked: Sequence[Result]) -> list[bytes]:
    """Figure 6 of the paper, for whichever of PCA and strips was tried at several values."""
    axes = [
        ("pca", "PCA dimensions", lambda result: result.pca),
        ("strips", "Strips", lambda result: result.settings["feature"].get("strips")),
    ]
    return [chart for axis in axes if (chart := _sweep_chart(ranked, *axis))]


def _sweep_chart(
    ranked: Sequence[Result], field: str, title: str, value_of: Callable[[Result], int | None]
) -> bytes | None:
    by_rest: dict[str, list[Result]] = defaultdict(list)
    for result in ranked:
        by_rest[msgspec.structs.replace(result, **{field: None}).label].append(result)
    series = [(label, results) for label, results in by_rest.items() if len(results) > 1]
    if not series:
        return None
    tried = {value_of(result) for _, results in series for result in results}
    values = sorted(tried, key=lambda value: value or float("inf"))
    with _figure(10, 3.2) as (figure, svg):
        accuracy, cost = figure.subplots(1, 2)
        for _, results in series[:COLOURED]:
            results.sort(key=lambda result: values.index(value_of(result)))
            places = [values.index(value_of(result)) for result in results]
            intervals = [result.intervals.get("rank1", 0) for result in results]
            accuracy.errorbar(places, [r.cmc[0] for r in results], intervals, fmt="o-", capsize=3)
            cost.plot(places, [_seconds(result, field) for result in results], "o-")
        for chart in (accuracy, cost):
            chart.set_xticks(range(len(values)), [str(value or "no PCA") for value in values])
            chart.set_xlabel(title)
        accuracy.set_ylabel("Rank-1 (%)")
        steps = "describe, fit and match" if field == "strips" else "fit and match"
        cost.set(ylabel=f"Seconds to {steps}", ylim=(0, None))
        labels = [label for label, _ in series[:COLOURED]]
        figure.legend(cost.get_lines(), labels, loc="outside right upper")
    return svg.getvalue()


def _seconds(result: Result, field: str) -> float:
    describing = result.describe_seconds if field == "strips" else 0
    return sum(part or 0 for part in (describing, result.fit_seconds, result.match_seconds))


@contextmanager
def _figure(width: float, height: float) -> Iterator[tuple[Figure, io.BytesIO]]:
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure, svg = Figure((width, height), layout="constrained"), io.BytesIO()
        yield figure, svg
        figure.savefig(svg, format="svg", metadata={"Date": None})
