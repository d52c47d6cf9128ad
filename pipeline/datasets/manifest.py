"""manifest.csv: where each image came from, and who said whom it shows."""

import csv
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePath

from pipeline.datasets.identities import SOURCES
from pipeline.datasets.images import KINDS, Images
from pipeline.datasets.layout import ROLES, Layout
from pipeline.store.track import WALL_CLOCK
from reid.spreadsheets import not_a_formula

MANIFEST = "manifest.csv"
_COLUMNS = (
    "path,camera,camera_name,person,kind,role,label_source,clip,recording,track,tracklet,frame,"
    "time,date,left,top,width,height"
)


def write_manifest(folder: Path, images: Images, layout: Layout) -> None:
    with (folder / MANIFEST).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS.split(","))
        writer.writerows(_rows(images, layout))


def listed_files(folder: Path) -> Iterator[str]:
    with (folder / MANIFEST).open(encoding="utf-8", errors="replace") as file:
        yield from (line.partition(",")[0] for line in file)


def _rows(images: Images, layout: Layout) -> Iterator[list[object]]:
    files = [not_a_formula(PurePath(one.source).name) for one in images.footage]
    for at, row in enumerate(layout.rows):
        footage, date = images.footage[row["footage"]], ""
        if footage.timeline == WALL_CLOCK:
            moment = datetime.fromtimestamp(footage.origin + row["time"], UTC)
            date = moment.isoformat(timespec="milliseconds")
        yield [
            layout.path(at),
            layout.cameras[row["camera"]],
            not_a_formula(footage.camera),
            layout.people[at],
            KINDS[row["kind"]],
            ROLES[layout.roles[at]],
            SOURCES[row["source"]],
            row["clip"],
            files[row["footage"]],
            *(row[name] for name in ("track", "tracklet", "frame")),
            f"{row['time']:.3f}",
            date,
            *(f"{value:.1f}" for value in row["box"].tolist()),
        ]
