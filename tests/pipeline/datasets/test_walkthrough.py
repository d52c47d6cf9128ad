import json
import re
from pathlib import Path

import pytest

from deploy.measure.walkthrough import follow
from pipeline import Site, evaluate, export_mot
from reid import Matcher

PAGE = Path(__file__).parents[3] / "docs" / "walkthrough.md"
CAMERAS = ("cam1", "cam3", "cam4")


@pytest.fixture(scope="module")
def followed(shared_data, scorer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkthrough")
    return folder, follow(PAGE.read_text("utf-8"), shared_data / "office", folder)


def test_the_loop_closes_on_real_footage(followed):
    folder, page = followed
    card = json.loads((folder / "dataset" / "dataset.json").read_bytes())
    assert card["paired_people"] >= 10 and card["labels"] == {"truth": card["images"]}
    rows = re.findall(r"^  (broken|joined)(-no-false)? +\d+ +([\d.]+)", page, re.MULTILINE)
    broken, broken_no_false, joined, joined_no_false = (float(row[-1]) for row in rows[:4])
    assert 25 < broken <= broken_no_false and 25 < joined <= joined_no_false
    with Site(folder / "next").reading() as gallery:
        assert gallery.fingerprint() == Matcher.load(folder / "office.matcher").fingerprint
        assert gallery.track_count() > 0


def test_evaluate_agrees_with_an_independent_scorer_of_the_exported_rows(followed, scorer):
    folder, _ = followed
    files = {camera: folder / "office" / f"{camera}-gt.txt" for camera in CAMERAS}
    scores = evaluate(folder / "site", files)

    def pairs(ids):
        exported = export_mot(folder / "site", folder / ids, ids)
        return [(scorer.read(files[name]), scorer.read(exported[name])) for name in CAMERAS]

    compared = [(scores.across_cameras, scorer.score_tracks(pairs("person")))]
    for camera, pair in zip(scores.cameras, pairs("track"), strict=True):
        compared += [(camera.tracking, scorer.score_tracks([pair]))]
        compared += [(camera.detection, scorer.score_detections(*pair))]
    for ours, theirs in compared:
        for name, value in theirs.items():
            assert getattr(ours, name.lower().removesuffix("50")) == pytest.approx(value, abs=0.1)
