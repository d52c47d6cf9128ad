"""A picture of tracks: one captioned row of crops for each."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from pipeline.clock_time import format_time
from pipeline.searching import Match
from pipeline.site import Site
from pipeline.store import Track
from pipeline.video import read_image
from reid.atomic import replacing

TILE_WIDTH, TILE_HEIGHT, GAP, CAPTION_WIDTH = 56, 128, 6, 170
MAX_CROPS, MAX_ROWS, ROWS_PER_COLUMN = 8, 500, 6
PAPER, INK = "#16181d", "#e8eaed"

Row = tuple[str, Sequence[np.ndarray]]


def save_matches(
    path: str | os.PathLike[str],
    site: str | os.PathLike[str],
    probe: int | np.ndarray | str | os.PathLike[str],
    matches: Sequence[Match],
) -> None:
    """Draw a search: the probe (a track's id or an image), then the matches in order."""
    rows: list[Row]
    with Site(site).reading() as gallery:
        if isinstance(probe, int | np.integer):
            track = gallery.track(probe)
            rows = [(f"Probe\n{_caption(track)}", gallery.crops(track.id))]
        else:
            rows = [("Probe", [probe if isinstance(probe, np.ndarray) else read_image(probe)])]
        for match in _drawable(matches):
            caption = f"Match {match.rank}\n{_caption(match.track)}\ndistance {match.distance:.3f}"
            rows.append((caption, gallery.crops(match.track.id)))
    _save(Path(path), rows)


def save_tracks(
    path: str | os.PathLike[str], site: str | os.PathLike[str], tracks: Sequence[Track]
) -> None:
    with Site(site).reading() as gallery:
        _save(Path(path), [(_caption(one), gallery.crops(one.id)) for one in _drawable(tracks)])


def _drawable(items: Sequence) -> Sequence:
    if len(items) > MAX_ROWS:
        raise ValueError(f"A sheet holds {MAX_ROWS} tracks, not {len(items)}. Narrow the choice.")
    return items


def _caption(track: Track) -> str:
    seen = f"{format_time(track.start)} - {format_time(track.end)}"
    name = track.camera if len(track.camera) <= 17 else f"{track.camera[:8]}…{track.camera[-8:]}"
    return f"track {track.id}\n{name}\n{seen}"


def _font() -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accented, Greek or Cyrillic letters.
    from matplotlib import get_data_path

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 14)


def _save(path: Path, rows: Sequence[Row]) -> None:
    image_format = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(path.suffix.lower())
    if image_format is None:
        raise ValueError(f"Cannot save a sheet as {path}. End its name with .png or .jpg.")
    width, height = CAPTION_WIDTH + MAX_CROPS * (TILE_WIDTH + GAP), TILE_HEIGHT + 2 * GAP
    columns = int(np.clip(np.ceil(len(rows) / ROWS_PER_COLUMN), 1, 3))
    lines = max(-(-len(rows) // columns), 1)
    sheet = Image.new("RGB", (columns * width, lines * height), PAPER)
    draw, font = ImageDraw.Draw(sheet), _font()
    for index, (caption, crops) in enumerate(rows):
        left, top = index // lines * width + 2 * GAP, index % lines * height + GAP
        draw.multiline_text((left, top + GAP), caption, INK, font)
        for place, crop in enumerate(crops[:MAX_CROPS]):
            tile = ImageOps.pad(Image.fromarray(crop), (TILE_WIDTH, TILE_HEIGHT), color=PAPER)
            sheet.paste(tile, (left + CAPTION_WIDTH - 2 * GAP + place * (TILE_WIDTH + GAP), top))
    with replacing(path) as draft:
        sheet.save(draft, image_format)
