from datetime import UTC, datetime

import pytest

from pipeline import Site
from pipeline.runs.cameras import listed_recordings, view_of


def read(folder, text):
    (folder / "site.toml").write_text(text)
    return Site(folder).settings


def test_urls_stay_as_they_are_and_paths_start_from_the_site(tmp_path):
    settings = read(
        tmp_path,
        '[cameras.a]\nsource = "rtsp://u:s3cret@camera.test/1"\n'
        '[cameras.b]\nsource = "b.mp4"\npassword_file = "b.txt"\n'
        '[cameras.c]\nsource = "webcam:1"\n[cameras.remote]\nmin_height = 90\n',
    )
    sources = [one.source for one in listed_recordings(settings)]
    assert sources == ["rtsp://u:s3cret@camera.test/1", str(tmp_path / "b.mp4"), "webcam:1"]
    assert settings.camera("b").password_file == str(tmp_path / "b.txt")
    assert "s3cret" not in repr(settings)


@pytest.mark.parametrize(
    "start", ["2027-01-04T10:30:00+01:00", '"2027-01-04 09:30Z"', '"2027-01-04T09:30:00+00:00"']
)
def test_a_start_is_read_with_or_without_quotes(start, tmp_path):
    [gate] = listed_recordings(read(tmp_path, f'[cameras.gate]\nsource = "a.mp4"\nstart = {start}'))
    assert gate.started_at == datetime(2027, 1, 4, 9, 30, tzinfo=UTC).timestamp()


def test_shares_of_the_frame_become_pixels(tmp_path):
    text = "[cameras.Gate]\nregion = [[0, 0.5], [1, 1]]\nmasks = [[[0, 0], [0.5, 0], [0, 1]]]"
    view = view_of(read(tmp_path, text + "\nmin_height = 90"), "gate", (200, 100))
    assert view.region == [(0, 50), (200, 50), (200, 100), (0, 100)]
    assert (view.masks, view.min_height) == ([[(0, 0), (100, 0), (0, 100)]], 90)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("region = [[0, 0], [640, 360]]", r"region: \[640.0, 360.0\] is outside .* from 0 to 1"),
        ("region = [[0, 0], [0.5, 0.5], [1, 1]]", "enclose nothing"),
        ("masks = [[0, 0], [1, 1]]", "masks"),
        ("max_height = 30", "max_height 30 below min_height"),
        ('transport = "quic"', "'tcp' or 'udp'"),
        ('start = "04/01/2027 09:30"', "year-month-day"),
        ("start = 90", "2027-01-04"),
        ('password = "s3cret"', "password_file"),
    ],
)
def test_bad_tables_name_their_fault_but_no_password(table, message, tmp_path):
    with pytest.raises(ValueError, match=message) as raised:
        read(tmp_path, f'[cameras.gate]\nsource = "rtsp://u:s3cret@camera.test"\n{table}')
    assert "s3cret" not in str(raised.value).replace(str(tmp_path), "")
