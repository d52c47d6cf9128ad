"""A site's right and wrong links: `python -m deploy.measure.links SITE CAMERA=FILE...`."""

from collections.abc import Collection, Hashable
from pathlib import Path

import typer

from deploy.terminal import print_table
from pipeline.evaluation import true_people
from pipeline.mot.truth import parse_truth
from pipeline.site import Site


def count_links(tracks: Collection[tuple[Hashable, Hashable]]) -> tuple[int, int, int]:
    """The right, wrong and possible links, from each track's true person and linked person.

    A person of n tracks has n - 1 links, and one of them is wrong for each extra individual.
    """
    true, linked = (len({track[side] for track in tracks}) for side in (0, 1))
    parts = len(set(tracks))
    return len(tracks) - parts, parts - linked, len(tracks) - true


def main(site: Path, truth: list[str]) -> None:
    """Count the links among the tracks that match a true person."""
    opened = Site(site)
    true = true_people(opened, parse_truth(truth))
    tracks = [(true[track.id], track.person) for track in opened.tracks() if track.id in true]
    print_table(["Right", "Wrong", "Possible"], [count_links(tracks)])


if __name__ == "__main__":
    typer.run(main)
