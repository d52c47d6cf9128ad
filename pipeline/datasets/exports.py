"""`retrace export airport` and `retrace export market` as Python calls."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline import audit
from pipeline.datasets.airport import airport_layout, write_lists
from pipeline.datasets.card import write_card
from pipeline.datasets.folder import replacing_export
from pipeline.datasets.images import FALSE_DETECTION, PAIRED, list_images
from pipeline.datasets.layout import Layout
from pipeline.datasets.manifest import write_manifest
from pipeline.datasets.market import FOLDERS, check_place, market_layout
from pipeline.datasets.msmt17 import msmt17_layout, write_msmt17_lists
from pipeline.datasets.pictures import render
from pipeline.datasets.statistics import Statistics, measure
from pipeline.mot.truth import Truth, read_truth
from pipeline.people.linker import link_remaining
from pipeline.progress import Progress, no_progress
from pipeline.site import Site
from pipeline.store import GalleryReader, TrackFilter


@dataclass(frozen=True)
class Exported:
    folder: Path
    statistics: Statistics


def export_airport(
    site: str | os.PathLike[str],
    out: str | os.PathLike[str],
    probe_camera: str | None = None,
    **options: Any,
) -> Exported:
    """Write a site's crops in the layout of the Airport dataset. See `export_dataset`.

    Example::

        export_airport("site", "dataset", truth={"gate": "gate.txt", "hall": "hall.txt"})
    """
    return export_dataset(site, out, "airport", probe_camera=probe_camera, **options)


def export_market(
    site: str | os.PathLike[str], out: str | os.PathLike[str], msmt17: bool = False, **options: Any
) -> Exported:
    """Write a site's crops in the layout of Market-1501, or of MSMT17. See `export_dataset`."""
    return export_dataset(site, out, "msmt17" if msmt17 else "market", **options)


def export_dataset(
    site: str | os.PathLike[str],
    out: str | os.PathLike[str],
    layout_name: str,
    *,
    truth: Truth | None = None,
    cameras: Sequence[str] = (),
    probe_camera: str | None = None,
    model_labels: bool = False,
    blur_heads: bool = False,
    seed: int = 0,
    account: str | None = None,
    progress: Progress = no_progress,
) -> Exported:
    """The same site, labels and seed give the same bytes.

    Args:
        out: A new or empty folder, or an earlier export, which is replaced.
        truth: Labels the tracks of those cameras, ahead of the labels that the site keeps.
        cameras: Only these; by default all.
        probe_camera: By default, the camera that saw most of the people who reappear.
        model_labels: Lets the linker's guesses fill the gaps, marked as model-labelled.
        seed: Draws the half that trains.
        account: Who asked, for the audit log.
    """
    if not 0 <= seed < 2**32:
        raise ValueError(f"The seed {seed} is out of range. Give one from 0 to {2**32 - 1}.")
    folder = Path(out).expanduser()
    if model_labels:
        link_remaining(site)
    with Site(site).reading() as gallery, replacing_export(folder) as draft:
        cameras = sorted(set(gallery.checked(TrackFilter(cameras)).names or gallery.cameras()))
        if probe_camera is not None:
            (probe_camera,) = gallery.checked(TrackFilter([probe_camera])).names
            if probe_camera not in cameras:
                raise ValueError(
                    f"The probe camera {probe_camera} is left out. Add it to the cameras."
                )
        images = list_images(gallery, cameras, read_truth(gallery, truth or {}), model_labels)
        if not (images.rows["kind"] == PAIRED).any():
            raise ValueError(
                "Nobody is labelled as seen by two cameras. Label pairs in the console, give "
                "--truth for two cameras or more, or accept guesses with --model-labels."
            )
        if layout_name == "airport":
            layout = airport_layout(images, probe_camera, seed)
            write_lists(draft, layout, seed)
        elif layout_name == "msmt17":
            layout = msmt17_layout(images, seed)
            write_msmt17_lists(draft, layout)
        else:
            layout = market_layout(images, seed)
            check_place(folder)
            for name in FOLDERS.values():
                (draft / name).mkdir()
        details = {"format": layout.name, "out": folder.resolve(), "cameras": cameras}
        audit.record(
            site,
            "export",
            account,
            **details,
            images=len(images.rows),
            blur_heads=blur_heads,
            model_labels=model_labels,
        )
        statistics = measure(gallery, images, layout)
        _write_pictures(draft, gallery, layout, blur_heads, progress)
        write_manifest(draft, images, layout)
        write_card(draft, layout, statistics, seed, blur_heads)
    return Exported(folder, statistics)


def _write_pictures(
    folder: Path, gallery: GalleryReader, layout: Layout, blur_heads: bool, progress: Progress
) -> None:
    made = None
    for at, row in enumerate(layout.rows):
        file = folder / layout.path(at)
        if file.parent != made:
            made = file.parent
            made.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            render(gallery.jpeg(row["crop"]), blur_heads, row["kind"] == FALSE_DETECTION)
        )
        progress(at + 1, len(layout.rows))
