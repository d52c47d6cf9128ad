import os
import sys

import numpy as np
import pytest
from distributed import LocalCluster
from scipy import stats

from benchmark import load_dataset, run_benchmark
from benchmark.grid import features, split_vectors
from benchmark.grid.keys import digest
from benchmark.plugins import load_plugin
from benchmark.splits import make_splits
from reid import Matcher
from reid.features import Feature, build_feature
from reid.metrics import build_metric
from reid.scores import score

IMAGES = 64


@pytest.fixture
def bench(own_folder, calls):
    def run(features="bands", metrics="scaled", rankers="aver", multi_shot=False, **settings):
        dataset = load_dataset(own_folder, multi_shot=multi_shot)
        settings = {"jobs": 1, "max_splits": 3} | settings
        return run_benchmark(dataset, None, features, metrics, rankers, **settings)

    return run


def scores(run):
    return {r.label: r.error or (r.cmc, r.per_split["map"]) for r in run.results}


@pytest.mark.parametrize("pca", [None, 5])
@pytest.mark.parametrize("metric", ["kissme", "klfda-exp", "kcca-linear"])
def test_the_grid_scores_what_a_plain_matcher_does(metric, pca, bench, own_folder):
    (result,) = bench(metrics=metric, pca=pca).results
    data, expected = load_dataset(own_folder), []
    images = np.array([image.read() for image in data.images])
    for split in make_splits(data)[0][:3]:
        matcher = Matcher(build_feature("bands", width=64), metric, pca=pca)
        matcher.fit(images[split.train], data.people[split.train], data.cameras[split.train])
        vectors = matcher.describe(images, data.cameras)
        trials = [
            score(matcher.compare(vectors[p], vectors[g]), data.people[p], data.people[g])
            for p, g in ((trial.probes, trial.gallery) for trial in split.trials)
        ]
        expected.append(100 * np.mean([trial.map_trapezoid for trial in trials]))
    assert result.per_split["map"] == pytest.approx(expected, abs=1e-3)
    assert 10 < result.map < 100
    upper = stats.t.interval(0.95, 2, np.mean(expected), stats.sem(expected))[1]
    assert result.map + result.intervals["map"] == pytest.approx(upper, abs=1e-2)


@pytest.mark.parametrize("ranker", ["aver", "rnp"])
def test_multi_shot_scores_what_a_plain_matcher_does(ranker, bench, own_folder):
    (result,) = bench(metrics="kissme", rankers=ranker, multi_shot=True, max_splits=1).results
    data = load_dataset(own_folder, multi_shot=True)
    split, people, cameras = make_splits(data)[0][0], data.records.people, data.records.cameras
    matcher = Matcher(build_feature("bands", width=64), "kissme", ranker)
    sets = matcher.feature.transform([image.read() for image in data.images]).reshape(32, 2, -1)
    matcher.fit_sets(sets[split.train], people[split.train], cameras[split.train])
    expected = []
    for trial in split.trials:
        sides = trial.probes, trial.gallery
        distances = matcher.compare_sets(*(matcher.embed_sets(sets[side]) for side in sides))
        expected.append(score(distances, *(people[side] for side in sides)).map_trapezoid)
    assert result.map == pytest.approx(100 * np.mean(expected), abs=1e-3)


def test_large_datasets_go_through_disk_in_blocks_with_the_same_result(
    bench, monkeypatch, tmp_path
):
    whole = scores(bench(metrics="l2,nfst-exp"))
    monkeypatch.setattr(features, "CHUNK_IMAGES", 7)
    for limit in ("LARGEST_SHARED_POOL", "BLOCK_ROWS", "LARGEST_IN_MEMORY"):
        monkeypatch.setattr(split_vectors, limit, 5)
    assert scores(bench(metrics="l2,nfst-exp", cache_folder=tmp_path / "other")) == whole


def test_features_and_fits_are_computed_once(bench, calls):
    first = bench(metrics=["scaled", "l2"], rankers=["ahisd", "rnp", "srid"], multi_shot=True)
    assert len(calls("described")) == IMAGES + 1  # one to warm up
    assert len(calls("learned")) == 3  # one a split, for all three rankers
    again = bench(metrics=["scaled", "l2"], rankers=["ahisd", "rnp", "srid"], multi_shot=True)
    assert again.results == first.results
    bench(metrics="xqda", seed=1)
    assert (len(calls("described")), len(calls("learned"))) == (IMAGES + 1, 3)


def test_the_cache_notices_new_pixels_settings_and_code(bench, calls, own_folder, draw, tmp_path):
    def edit_plugin():
        plugin = tmp_path / "plugin.py"
        plugin.write_text(plugin.read_text().replace("band.mean", "band.max"))
        load_plugin(plugin)

    bench()
    changes = [
        lambda: bench(strips=3),
        lambda: (draw(own_folder / "door" / "p03" / "0.png", 99), bench()),
        lambda: (edit_plugin(), bench()),
    ]
    for count, change in enumerate(changes, 2):
        change()
        assert len(calls("described")) == count * (IMAGES + 1)
    short, long = (bench(metrics={"m": build_metric("fda", n_components=n)}) for n in (1, 7))
    assert scores(short) != scores(long)


NOTEBOOK = """
from functools import singledispatch

@singledispatch
def pooled(image, top=TOP):
    return image[top:, :3].mean(axis=(0, 1)) * WEIGHTS[1000]

class Mine(Feature):
    POWER: int = 1

    def describe(self, image):
        return STEPS["pool"](image) ** self.POWER

STEPS = {"pool": lambda image: pooled(image), "again": Mine.describe}
"""


def test_the_cache_notices_edits_to_a_class_that_has_no_file():
    def key(cell=NOTEBOOK, top=0, weight=1, **attributes):
        weights = np.ones(2000)
        weights[1000] = weight  # where a repr would not show it
        names = {"Feature": Feature, "TOP": top, "WEIGHTS": weights, "__name__": "__main__"}
        exec(cell, names)
        feature = names["Mine"]()
        vars(feature).update(attributes)
        return digest(feature)

    edits = [NOTEBOOK.replace(*edit) for edit in [("mean", "max"), ("= 1", "= 2"), (":3", ":4")]]
    keys = [key(), *map(key, edits), key(top=9), key(weight=2), key(_table={1, 2})]
    assert len(set(keys)) == len(keys)
    assert key(_table={1, 2}) == keys[-1]


def test_the_cache_notices_what_a_plugin_loads_and_imports(bench, tmp_path, monkeypatch):
    plugin = """
import numpy as np
import my_pooling
from reid.features import Feature, register_feature

WEIGHTS = np.load(__file__.replace("mine.py", "weights.npy"))

class Mine(Feature):
    def describe(self, image):
        return my_pooling.pool(image, (0, 1)) * WEIGHTS

register_feature("mine", Mine)
"""
    (tmp_path / "mine.py").write_text(plugin)
    found = []
    for pooling, weights in ("mean", (1, 1, 1)), ("mean", (1, 0, 0)), ("min", (1, 0, 0)):
        (tmp_path / "my_pooling.py").write_text(f"from numpy import {pooling} as pool")
        np.save(tmp_path / "weights.npy", weights)
        monkeypatch.delitem(sys.modules, "my_pooling", raising=False)
        load_plugin(tmp_path / "mine.py")
        found.append(bench("mine", "l2").results[0].map)
    assert len(set(found) - {None}) == 3


@pytest.mark.parametrize("kept_bytes", [0, 5, 200])
def test_cache_files_that_were_cut_short_are_made_again(kept_bytes, bench, tmp_path):
    whole = scores(bench())
    for file in (tmp_path / "cache").rglob("*.*"):
        file.write_bytes(file.read_bytes()[:kept_bytes])
    assert scores(bench()) == whole


def test_an_interrupted_run_resumes_where_it_stopped(bench, calls, tmp_path):
    def interrupt(done, total):
        if len(calls("learned")) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bench(progress=interrupt)
    resumed = bench()
    assert len(calls("learned")) == 3
    assert scores(resumed) == scores(bench(cache_folder=tmp_path / "fresh"))


def test_a_learning_feature_sees_only_each_splits_training_people(bench, calls, own_folder):
    bench("learnedbands")
    data = load_dataset(own_folder)
    trained = [sorted(set(data.people[s.train].tolist())) for s in make_splits(data)[0][:3]]
    assert calls("fitted-on") == list(map(str, trained))


def test_failures_are_recorded_and_the_rest_go_on(bench):
    assert {r.label: r.error for r in bench("blind,bands", "broken,l2").results} == {
        "blind + broken": "RuntimeError: no eyes",
        "blind + l2": "RuntimeError: no eyes",
        "bands + broken": "ZeroDivisionError: out of luck",
        "bands + l2": None,
    }


def test_an_unreadable_image_is_named(bench, own_folder):
    (own_folder / "door" / "p03" / "0.png").write_bytes(b"half a file")
    assert "p03/0.png is not a readable image" in bench().results[0].error


def test_invalid_combinations_are_listed_with_the_reason(bench):
    run = bench("bands,signedbands", "nfst-chi2", "aver,srid", pca=[0, 4])
    assert [result.label for result in run.results] == ["bands + nfst-chi2"]
    reasons = {skipped.label: skipped.reason for skipped in run.skipped}
    assert len(reasons) == 7
    assert "signedbands is signed" in reasons["signedbands + nfst-chi2"]
    assert "PCA" in reasons["bands + nfst-chi2, PCA 4"]
    assert "single-shot" in reasons["bands + nfst-chi2 + srid"]
    with pytest.raises(ValueError, match=r"nothing to run.*signed"):
        bench("signedbands", "nfst-chi2")


def test_results_say_how_they_were_made(bench):
    (result,) = bench(metrics="kissme", strips=4, seed=5).results
    assert (result.seed, result.splits) == (5, "drawn with seed 5")
    assert result.settings["feature"] == {"strips": 4, "overlap": False, "width": 64}
    assert result.settings["metric"]["random_state"] == 5
    assert result.versions["numpy"] == np.__version__
    assert len(result.per_split["fit_seconds"]) == len(result.per_split["match_seconds"]) == 3


def test_local_processes_agree_and_outlive_a_learner_that_kills_them(bench, tmp_path):
    alone = scores(bench(metrics="scaled,l2", max_splits=1))
    run = bench(metrics="scaled,l2,fatal", max_splits=1, jobs=2, cache_folder=tmp_path / "other")
    together = scores(run)
    assert "worker process died" in together.pop("bands + fatal")
    assert together == alone


def test_dask_agrees_although_a_worker_is_killed_in_mid_run(bench, calls, tmp_path):
    with LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    ) as cluster:
        address = cluster.scheduler_address
        remote = bench(metrics="scaled,fatalonce,kissme", max_splits=10, scheduler=address)
    assert (tmp_path / "killed").exists()
    workers = set(calls("learned"))
    assert workers
    assert str(os.getpid()) not in workers
    local = bench(metrics="scaled,fatalonce,kissme", max_splits=10, cache_folder=tmp_path / "here")
    assert not any(result.error for result in remote.results)
    assert scores(remote) == scores(local)
