"""`retrace datasets`: list the benchmark's datasets, or check a copy of one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deploy.terminal import JsonFlag, print_json, print_table, say

if TYPE_CHECKING:
    from benchmark.datasets import DatasetInfo


def datasets(
    name: Annotated[str | None, typer.Argument(help="One dataset to describe or check.")] = None,
    root: Annotated[
        Path | None, typer.Option(help="Check this folder against the expected counts.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the datasets that `retrace bench` knows, or check your copies of them."""
    import msgspec

    from benchmark.datasets import catalogue, check_datasets, dataset_info

    if root:
        reports = check_datasets(root, name)
        if as_json:
            print_json(reports)
        else:
            counts = ("dataset", "folder", "people", "images")
            rows = [
                [*(r.get(key, "–") for key in counts), "; ".join(r["problems"]) or "ok"]
                for r in reports
            ]
            print_table([*counts, "check"], rows)
        raise typer.Exit(int(any(report["problems"] for report in reports)))

    infos = [dataset_info(name)] if name else list(catalogue().values())
    if as_json:
        print_json(msgspec.to_builtins(infos))
        return
    print_table(["name", "mode", "people", "images", "splits", "attributes"], map(_row, infos))
    if name:
        (info,) = infos
        say(f"Layout: {info.layout}\nCite: {info.citation}")
        say(f"Source: {info.source}\nTerms: {info.terms}")


def _row(info: DatasetInfo) -> list[object]:
    counts = info.people or "–", info.images or "–", info.protocol.splits
    return [info.name, info.mode, *counts, " ".join(info.attributes)]
