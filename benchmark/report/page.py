"""The report as one HTML page that needs no other file and runs no script."""

import base64
from collections import Counter
from collections.abc import Callable, Sequence

import jinja2
import matplotlib

from benchmark.datasets import catalogue
from benchmark.grid.results import Skipped
from benchmark.report import figures, tables
from benchmark.report.pictures import PicturedList
from benchmark.report.tables import Comparison

LISTED_AT_FIRST = 10


def render_page(
    groups: Sequence[Comparison],
    skipped: Sequence[Skipped],
    pictures_of: Callable[[Comparison], list[PicturedList]],
) -> str:
    sections = [
        {
            "group": group,
            "info": catalogue().get(group.sample.dataset),
            "cmc": figures.cmc_chart(group.ranked) if group.ranked else None,
            "sweeps": figures.sweep_charts(group.ranked),
            "grids": tables.grid_tables(group),
            "ranking": tables.ranking_table(group),
            "pictures": pictures_of(group),
            "skipped": Counter(s.reason for s in skipped if s.dataset == group.sample.dataset),
        }
        for group in groups
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode(), "heat": _heat}
    return environment.get_template("page.html").render(
        best=tables.best_table(groups),
        attributes=tables.attribute_table(groups),
        sections=sections,
        listed=LISTED_AT_FIRST,
    )


def _heat(cell: str, group: Comparison) -> str:
    """A cell's CSS colours, on one scale for all the heat maps of a comparison."""
    if cell == tables.NOTHING:
        return ""
    lowest, highest = group.ranked[-1].cmc[0], group.ranked[0].cmc[0]
    level = (float(cell) - lowest) / (highest - lowest or 1)
    colour = matplotlib.colors.to_hex(matplotlib.colormaps["YlGnBu"](0.9 * level))
    return f"background:{colour}" + ";color:#fff" * (level > 0.6)
