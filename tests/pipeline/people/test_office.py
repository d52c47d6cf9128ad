"""From raw video with the defaults, on two real cameras that no shipped model has seen."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from deploy.cli import app
from pipeline import Site, export_mot, read_mot, run
from pipeline.evaluation import evaluate
from pipeline.people import label_pair, list_people
from pipeline.people.training import train_site_matcher
from reid import Matcher

CAMERAS = ("cam3", "cam4")
RECORDED_RANK1 = 89.2
SLACK = 4  # three probes, since another processor rounds differently


@pytest.fixture(scope="module")
def truth(shared_data):
    return {camera: shared_data / "office" / f"{camera}-gt.txt" for camera in CAMERAS}


@pytest.fixture(scope="module")
def office(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    run([shared_data / "office" / f"{camera}.mp4" for camera in CAMERAS], folder)
    return folder


@pytest.fixture
def copy(office, tmp_path):
    return Site(shutil.copytree(office, tmp_path / "site"))


def test_people_keep_one_identity_across_the_cameras(office, truth, scorer, tmp_path):
    files = export_mot(office, tmp_path, ids="person")
    pairs = [(read_mot(truth[camera]), read_mot(files[camera])) for camera in CAMERAS]
    assert scorer.score_tracks(pairs)["IDF1"] >= 55


def test_search_finds_them_in_the_other_camera(office, truth):
    assert evaluate(office, truth).search_among_people.rank1 > RECORDED_RANK1 - SLACK


def test_a_matcher_from_the_footage_alone_beats_its_plain_feature(shared_data, truth, tmp_path):
    videos = [shared_data / "office" / f"{camera}.mp4" for camera in CAMERAS]
    run(videos, tmp_path, matcher=Matcher("lomo"))
    site = Site(tmp_path)
    plain = evaluate(site, truth).search
    result = CliRunner().invoke(app, ["train", "matcher", "--site", str(tmp_path), "--json"])
    trained = json.loads(result.stdout)
    assert (trained["feature"], trained["metric"], trained["learned"]) == ("lomo", "wccn", True)
    assert Matcher.load(site.matcher_file).fingerprint == trained["fingerprint"]
    learned = evaluate(site, truth).search
    assert learned.rank1 > plain.rank1 + 2
    assert learned.map > plain.map


def test_training_to_a_file_uses_labels_and_leaves_the_site_alone(copy, tmp_path):
    label_pair(copy, *(track.id for track in copy.tracks()[:2]), same=False)
    before = copy.matcher_file.read_bytes(), list_people(copy)
    result = train_site_matcher(copy, feature="gog", out=tmp_path / "own.matcher")
    assert result.labelled == 2
    assert Matcher.load(tmp_path / "own.matcher").names["feature"] == "gog"
    assert (copy.matcher_file.read_bytes(), list_people(copy)) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "or else --site"), (["viper"], "--out FILE"), (["viper", "--site", "."], "DATASET is")],
)
def test_training_needs_a_dataset_or_a_site(arguments, message):
    with pytest.raises(ValueError, match=message):
        CliRunner().invoke(app, ["train", "matcher", *arguments], catch_exceptions=False)
