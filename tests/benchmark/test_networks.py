import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from benchmark import load_dataset, run_benchmark, train_embedder
from benchmark.pooling import Pool
from reid.features import Feature, build_feature


def write_people(folder, shades, cameras=(1, 2)):
    """Each image is one flat colour: red names the person, and green the camera."""
    for number, shade in enumerate(shades):
        for camera in cameras:
            place = folder / f"cam{camera}" / f"person{number}"
            place.mkdir(parents=True)
            Image.new("RGB", (16, 32), (shade, camera, 0)).save(place / "1.png")
    return folder


class Remembering(Feature):
    needs_fit = learns_from_pool = True
    fits = []  # noqa: RUF012

    def fit(self, images, y=None):
        self.fits.append(
            {(int(image[0, 0, 0]), int(who)) for image, who in zip(images, y, strict=True)}
        )
        return self

    def describe(self, image):
        return image[0, 0, :1]


def test_a_pool_adds_other_people_and_never_a_test_person(tmp_path):
    scored = write_people(tmp_path / "scored", range(10, 90, 10))
    # The same people, numbered otherwise, with one camera in common, as in WARD-12 and WARD-13.
    sibling = write_people(tmp_path / "sibling", range(80, 0, -10), cameras=(1, 3))
    other = write_people(tmp_path / "other", range(100, 180, 10))
    feature, Remembering.fits = {"net": Remembering()}, []
    (result,) = run_benchmark(
        scored, None, feature, "l2", pool=[sibling, other], max_splits=3, jobs=1
    ).results

    assert (result.feature, result.rank1) == ("net+sibling+other", 100)
    assert len(Remembering.fits) == 3
    for pairs in Remembering.fits:
        shades, labels = zip(*pairs, strict=True)
        assert len(set(shades)) == len(set(labels)) == len(pairs) == 8
        assert sum(shade < 100 for shade in shades) == 4


def test_a_pool_that_would_leak_or_go_unused_is_refused(tmp_path):
    data = load_dataset(write_people(tmp_path / "data", range(10, 50, 10)))
    with pytest.raises(ValueError, match="CUHK01's people are in CUHK02"):
        Pool(replace(data, name="cuhk01"), [replace(data, name="cuhk02")], 0)
    with pytest.raises(ValueError, match="learn from a pool"):
        run_benchmark(data, None, "embedder", "l2", pool=[data])


def test_train_embedder_writes_a_feature_from_several_datasets(tmp_path):
    sets = [write_people(tmp_path / f"set{n}", range(n, 200, 50)) for n in (1, 2)]
    settings = ["--backbone=test_resnet", "--no-pretrained", "--size=64x32", "--epochs=1", "--json"]
    command = [sys.executable, "-m", "deploy", "train", "embedder", *sets, *settings]
    done = subprocess.run([*command, "--out", tmp_path / "own.onnx"], capture_output=True)
    assert done.returncode == 0
    assert all(line.startswith(b"Training") for line in done.stderr.splitlines())
    result = json.loads(done.stdout)
    assert (result["images"], result["people"]) == (16, 8)
    vectors = build_feature(result["file"]).transform([np.zeros((9, 4, 3), np.uint8)])
    assert vectors.shape == (1, 256)


def test_train_embedder_refuses_a_place_that_it_cannot_write_before_it_trains(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(OSError, match="Cannot write"):
        train_embedder([tmp_path / "never read"], tmp_path / "notes" / "own.onnx")


def test_the_embedder_keeps_its_recorded_score_on_a_site_that_it_never_saw(shared_data):
    (result,) = run_benchmark("viper", shared_data, "embedder", "l2", jobs=1).results
    assert result.rank1 > 36.1 - 1  # another processor rounds differently
