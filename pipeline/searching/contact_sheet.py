"""A picture of tracks: one captioned row of crops for each."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from pipeline import audit
from pipeline.clock_time import format_moment, format_time
from pipeline.searching.searcher import Match
from pipeline.site import Site
from pipeline.store import Track
from pipeline.video import read_image
from reid.atomic import replacing

TILE_WIDTH, TILE_HEIGHT, GAP, CAPTION_WIDTH = 56, 128, 6, 180
MAX_CROPS, MAX_ROWS, ROWS_PER_COLUMN = 8, 500, 6
PAPER, INK = "#16181d", "#e8eaed"

type Row = tuple[str, Sequence[np.ndarray]]
type Probe = int | np.ndarray | str | os.PathLike[str]
"""A track's id, or an image."""


def save_matches(
    path: str | os.PathLike[str],
    site: str | os.PathLike[str],
    probe: Probe,
    matches: Sequence[Match],
) -> None:
    """Draw a search: the probe, then the matches in order."""
    save_searches(path, site, [(probe, matches)])


def save_searches(
    path: str | os.PathLike[str],
    site: str | os.PathLike[str],
    searches: Sequence[tuple[Probe, Sequence[Match]]],
) -> None:
    """Draw several searches, one after another."""
    rows: list[Row] = []
    shown = [match.track for _, matches in searches for match in matches]
    _check_size(shown)
    with Site(site).reading() as gallery:
        for number, (probe, matches) in enumerate(searches, 1):
            title = f"Probe {number}" if len(searches) > 1 else "Probe"
            if isinstance(probe, int | np.integer):
                shown.append(track := gallery.track(probe))
                rows.append((f"{title}\n{_caption(track)}", gallery.crops(track.id)))
            else:
                rows.append(
                    (title, [probe if isinstance(probe, np.ndarray) else read_image(probe)])
                )
            for match in matches:
                verdict = f"{'confident' if match.confident else 'unsure'}, {match.confidence:.2f}"
                caption = f"Match {match.rank}\n{_caption(match.track)}\n{verdict}"
                rows.append((caption, gallery.crops(match.track.id)))
    _save(Path(path), rows, site, shown)


def save_tracks(
    path: str | os.PathLike[str], site: str | os.PathLike[str], tracks: Sequence[Track]
) -> None:
    _check_size(tracks)
    with Site(site).reading() as gallery:
        rows = [(_caption(track), gallery.crops(track.id)) for track in tracks]
    _save(Path(path), rows, site, tracks)


def _check_size(tracks: Sequence[Track]) -> None:
    if len(tracks) > MAX_ROWS:
        raise ValueError(f"A sheet holds {MAX_ROWS} tracks, not {len(tracks)}. Narrow the choice.")


def _caption(track: Track) -> str:
    seen = f"{format_time(track.start)} - {format_time(track.end)}"
    seen = seen if track.started_at is None else format_moment(track.started_at)
    person = "" if track.person is None else f"\nperson {track.person}"
    name = track.camera if len(track.camera) <= 17 else f"{track.camera[:8]}…{track.camera[-8:]}"
    return f"track {track.id}{person}\n{name}\n{seen}"


def _font() -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accented, Greek or Cyrillic letters.
    from matplotlib import get_data_path

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 14)


def _save(
    path: Path, rows: Sequence[Row], site: str | os.PathLike[str], shown: Sequence[Track]
) -> None:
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
        tracks = [track.id for track in shown]
        audit.record(site, "export", format="sheet", out=path.resolve(), tracks=tracks)
        sheet.save(draft, image_format)
