"""The commands, each run as a user would."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from pipeline import read_mot, write_mot
from pipeline.video import open_source


@pytest.fixture
def retrace(tmp_path):
    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "deploy", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode != 0) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done

    return run


def test_help_loads_no_heavy_library():
    check = "import sys, deploy.cli; sys.exit('numpy' in sys.modules or 'pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_from_videos_to_a_search_an_export_and_an_erasure(retrace, two_cameras, tmp_path):
    gate, lobby = two_cameras.videos
    running = ["run", f"[b]gate={gate}", lobby, "--site", "site", "--start", "2027-01-04 14:30"]
    assert retrace(*running, "--json")["frames"] == 270
    Image.fromarray(two_cameras.scenes["lobby"].render(3.2)).save(tmp_path / "photo.jpg")
    by_photo = ["search", "--site", "site", "--image", "photo.jpg", "--direction", "right"]
    each = retrace(*by_photo, "--top", 1, "--sheet", "sheet.jpg", "--json")
    assert [(one["pick"], int(one["start"] // 2.5)) for one in each] == [(1, 2), (2, 1)]
    assert Image.open(tmp_path / "sheet.jpg").format == "JPEG"

    first, *_ = retrace("tracks", "--site", "site", "--camera", "lobby", "--json")
    search = ["search", "--site", "site", "--track", first["track"], "--since", "0:01"]
    best, _ = retrace(*search, "--until", "4 Jan 2027 2:31pm", "--top", 2, "--json")
    assert (best["rank"], best["camera"], best["start"] // 2.5) == (1, "[b]gate", 2)
    table = retrace(*search, "--reject", best["track"]).stdout
    assert all(text in table for text in ("No confident match", "[b]gate", "2027-01-04 14:30:0"))

    assert retrace("forget", "--site", "site", "--track", first["track"], "--json") == {"erased": 1}
    retrace("export", "mot", "--site", "site", "--out", "mot")
    assert len(set(read_mot(tmp_path / "mot" / "lobby.txt")[:, 1])) == 2
    actions = [entry["action"] for entry in retrace("audit", "--site", "site", "--json")]
    assert actions == ["search", "search", "export", "search", "search", "forget", "export"]


def test_detect_then_track_and_render(retrace, two_cameras, tmp_path):
    video = two_cameras.videos[0]
    assert retrace("detect", video, "--out", "det.txt", "--json")["frames"] == 135
    given = ["--detections", "det.txt", "--render", "seen.mp4", "--json"]
    assert retrace("track", video, "--out", "tracks.txt", *given)["tracks"] == 3
    frame, _, left, top, _, height, _ = read_mot(tmp_path / "tracks.txt")[20].round().astype(int)
    with open_source(tmp_path / "seen.mp4") as drawn, open_source(video) as plain:
        change = list(drawn)[frame - 1].rgb().astype(int) - list(plain)[frame - 1].rgb()
    assert abs(change[top : top + height, left]).mean() > 3 * abs(change).mean()


def test_a_damaged_video_gives_what_it_can_and_says_so(retrace, two_cameras, tmp_path):
    data = bytearray(two_cameras.videos[0].read_bytes())
    data[len(data) // 2 : len(data) * 6 // 10] = bytes(len(data) * 6 // 10 - len(data) // 2)
    (tmp_path / "gate.mp4").write_bytes(data)
    (camera,) = retrace("run", "gate.mp4", "--site", "site", "--json")["cameras"]
    assert camera["problems"]
    assert camera["tracks"] >= 3
    assert "gate.mp4" in retrace("track", "gate.mp4", "--out", "t.txt").stderr


def test_training_a_detector_and_using_it(retrace, two_cameras, tmp_path):
    (tmp_path / "gate.mp4").write_bytes(two_cameras.videos[0].read_bytes())
    write_mot(tmp_path / "gt.txt", two_cameras.truth["gate"])
    retrace("train", "detector", "--boxes", ".", "--trees", 32, "--windows", 2000, "--out", "m.npz")
    retrace("detect", "gate.mp4", "--model", "m.npz", "--min-height", 100, "--out", "det.txt")
    rows, truth = read_mot(tmp_path / "det.txt"), two_cameras.truth["gate"]
    assert rows[rows[:, 0] == 30][0, 2:6] == pytest.approx(truth[truth[:, 0] == 30][0, 2:6], abs=15)


def test_speed_reports_every_rate(retrace, two_cameras):
    result = retrace("speed", two_cameras.videos[0], "--cameras", 2, "--seconds", 10, "--json")
    assert np.min([result[name] for name in ("decode", "detect", "run", "run_megabytes")]) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run notes.txt --site site", "notes.txt"),
        ("run --site site", "No cameras"),
        ("search --site site --track 1", "not a site"),
        ("search --site site", "--image FILE or --track ID"),
        ("forget --site site", "--person ID"),
        ("forget --site site --before 14:30", "has no day"),
        ("detect notes.txt --out notes.txt", "would replace"),
        ("track missing.mp4 --out out.txt", "does not exist"),
        ("track a.mp4 --out b.mp4", "rows of text"),
        ("train detector --boxes notes.txt --out notes.txt", "would replace"),
        ("init notes.txt", "is a file"),
        ("demo --site .", "empty folder"),
        ("train detector --out m.npz", "--boxes"),
        ("train detector --boxes . --refine m.npz --out notes.txt/m.npz", "Cannot write"),
        ("train matcher viper --out notes.txt/m", "Cannot write"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(retrace, tmp_path, arguments, message):
    (tmp_path / "notes.txt").write_text("keep me")
    assert message in retrace(*arguments.split(), fails=True).stderr.splitlines()[-1]
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("notes.txt", "keep me")]
