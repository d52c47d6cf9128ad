import json
from concurrent.futures import ThreadPoolExecutor

from PIL import Image
from typer.testing import CliRunner

import pipeline
from deploy.cli import app
from pipeline.evaluation import true_people
from pipeline.simulator import simulate_site
from pipeline.watches import add_watch
from reid import Matcher


def retrace(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_watches_fire_for_the_right_person_on_other_cameras_as_json_lines(tmp_path):
    simulated, folder = simulate_site(tmp_path / "footage", people=6, seconds=28), tmp_path / "site"
    first, *others = (f"{camera}={video}" for camera, video in simulated.videos.items())
    at, added = ["--site", folder], []

    def add_during_the_run(done, total):
        if done and not added and (tracks := pipeline.Site(folder).tracks()):
            added.append(pool.submit(add_watch, folder, track=tracks[0].id, name="[b]first"))

    with ThreadPoolExecutor() as pool:
        pipeline.run([first], folder, Matcher(), progress=add_during_the_run)
    site = pipeline.Site(folder)
    assert added[0].result() == 1
    site.settings_file.write_text(
        "[watches]\nfalse_alarm_rate = 0.03"
    )  # six people calibrate little
    probes = {1: site.tracks()[0].id, 2: site.tracks()[1].id}
    Image.fromarray(site.crops(probes[2])[2]).save(tmp_path / "crop.png")
    retrace("watch", "add", *at, "--person", site.tracks()[1].person)
    by_image = json.loads(retrace("watch", "add", *at, "--image", tmp_path / "crop.png", "--json"))
    assert (by_image["id"], by_image["kind"]) == (3, "image")
    retrace("watch", "remove", 3, *at)

    printed = retrace("run", *others, *at, "--json").splitlines()
    *events, result = map(json.loads, printed)
    assert len(result["cameras"]) == len(others)
    truth = true_people(site, simulated.truth)
    assert events
    assert all(truth[event["track"]] == truth[probes[event["watch"]]] for event in events)
    assert len({(event["watch"], event["track"]) for event in events}) == len(events)
    assert "Watch 1, [b]first:" in retrace("watch", "list", *at)
    watches = json.loads(retrace("watch", "list", *at, "--json"))
    nearest = {watch["id"]: truth[watch["shortlist"][0]["track"]] for watch in watches}
    assert nearest == {watch: truth[track] for watch, track in probes.items()}
