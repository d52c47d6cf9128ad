import random
import re

import pytest

from pipeline import Recording, Settings, Site
from pipeline.clock_time import format_time, parse_time
from pipeline.runs.recordings import check_names


def test_the_template_shows_the_defaults_and_every_line_can_be_switched_on(tmp_path):
    site = Site.create(tmp_path)
    assert site.settings == Settings(gallery={"retention_days": 30})
    site.settings_file.write_text(
        re.sub(r"(?m)^# (\w+ =|\[)", r"\1", site.settings_file.read_text())
    )
    assert site.settings.tracking == Settings().tracking
    assert site.settings.cameras["gate"].source == str(tmp_path / "gate.mp4")
    with pytest.raises(FileExistsError):
        Site.create(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[detection]\nmin_hieght = 80", "detection.min_hieght"),
        ("[detection]\nper_second = 0", "greater than 0"),
        ("[tracking]\npatience = nan", "finite"),
        ("[cameras.gate]\nfps = 5", "cameras.gate.source"),
        ('[cameras.gate]\nsource = "C:\\Users\\a.mp4"', "single quotes"),
        ('[cameras.gate]\nsource = "C:\\temp\\new.mp4"', "single quotes"),
        ("a = " + "[" * 5000, "not TOML"),
        ("#" * 2_000_000, "limit"),
    ],
    ids=range(8),
)
def test_bad_settings_name_their_cause(tmp_path, text, message):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(ValueError, match=message):
        _ = Site(tmp_path).settings


def test_settings_saved_by_notepad_are_read(tmp_path):
    (tmp_path / "site.toml").write_bytes(b"\xef\xbb\xbf[detection]\r\nmin_height = 80\r\n")
    assert Site(tmp_path).settings.detection.min_height == 80


def test_cameras_are_named_by_prefix_or_by_stem(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a=b.mp4").touch()
    (tmp_path / "day.1").mkdir()
    given = ["gate=x/y=z.mp4", "clips/lobby.MP4", "a=b.mp4", "day.1/", "d/k=1.mp4", "12:30.mp4"]
    assert [Recording.parse(one).camera for one in given] == [
        *["gate", "lobby", "a=b", "day.1", "k=1", "12_30"]
    ]


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\nb", "x" * 101])
def test_a_camera_name_must_suit_a_file(name):
    with pytest.raises(ValueError, match="cannot name a camera"):
        Recording(name, "clip.mp4")


def test_two_sources_cannot_share_a_camera_name():
    with pytest.raises(ValueError, match="both be camera"):
        check_names([Recording.parse("a/video.mp4"), Recording.parse("b/Video.avi")])


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("1:30", 90), (" 1:01:30.5 ", 3690.5), ("2,5", 2.5), ("7s", 7)],
)
def test_times_are_read_as_typed(text, seconds):
    assert parse_time(text) == parse_time(format_time(seconds)) == seconds


@pytest.mark.parametrize("text", ["", "-3", "noon", "1,000", "2027-01-04"])
def test_other_times_are_refused(text):
    with pytest.raises(ValueError, match="1:30"):
        parse_time(text)


def test_a_half_copied_file_is_known_as_the_start_of_the_whole(tmp_path):
    recording, data = Recording("gate", str(tmp_path / "a.ts")), random.Random(0).randbytes(3 << 20)
    signatures = []
    for content in (data[:1000], data[1:2_000_001], data[:2_000_000], data + b"more", data):
        (tmp_path / "a.ts").write_bytes(content)
        signatures.append(recording.signature())
    assert [recording.starts_with(one) for one in signatures] == [True, False, True, False, True]
