"""What is written a part at a time equals what is written at once."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from deploy.cli import app
from deploy.measure.large_site import make_large_site
from pipeline.mot import exporting
from pipeline.store import TrackFilter


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return make_large_site(tmp_path_factory.mktemp("large"), 2100, cameras=20)


@pytest.mark.parametrize("ids", ["track", "person"])
def test_mot_rows_come_in_stretches_of_whole_frames(tmp_path, monkeypatch, ids):
    # In one camera, each track overlaps the next two, which are often of the same person.
    with make_large_site(tmp_path, 60, cameras=1).reading() as gallery:
        (whole,) = exporting.camera_rows(gallery, "camera-01", ids)
        monkeypatch.setattr(exporting, "ROWS_AT_ONCE", 200)
        parts = list(exporting.camera_rows(gallery, "camera-01", ids))
    assert len(whole) > 3000
    assert max(map(len, parts)) < 500
    assert np.array_equal(np.vstack(parts), whole)


@pytest.mark.parametrize("size", [700, 1000])
def test_pages_hold_every_track_once(site, size):
    pages = list(site.track_pages(TrackFilter(), size))
    assert len(pages) == 3
    assert [track for page in pages for track in page] == site.tracks()


@pytest.mark.parametrize(
    ("options", "count"), [([], 2100), (["--direction", "left"], 700), (["--person", "999"], 0)]
)
def test_all_tracks_as_json_read_as_the_last_few_do(site, options, count):
    command = ["tracks", "--site", str(site.folder), "--json", *options]
    paged, at_once = (CliRunner().invoke(app, command + more) for more in ([], ["--last", "9999"]))
    assert len(json.loads(paged.stdout)) == count
    assert paged.stdout == at_once.stdout
