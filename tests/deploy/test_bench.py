import json

import pytest
import typer
from typer.testing import CliRunner

from deploy.commands.bench import BenchCommand, bench
from deploy.commands.datasets import datasets
from deploy.commands.train_matcher import train_matcher
from reid import Matcher
from reid.metrics import METRICS


@pytest.fixture
def retrace(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    app = typer.Typer()
    app.command(cls=BenchCommand)(bench)
    app.command()(datasets)
    app.command()(train_matcher)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def bench_caviar(retrace, shared_data):
    quick = ["--root", shared_data, "--feature", "whos", "--splits", 2, "--jobs", 1]
    return lambda *words: retrace("bench", "caviar", *quick, *words)


def test_json_has_one_object_for_each_combination(bench_caviar, shared_data):
    partition = shared_data / "partitions" / "Partition_caviar.mat"
    choices = ["--metric", "l2", "KISSME", "--ranker", "aver,rnp", "--partition", partition]
    rows = json.loads(bench_caviar(*choices, "--json").stdout)
    assert [(row["dataset"], row["feature"], row["metric"], row["ranker"]) for row in rows] == [
        ("caviar", "whos", metric, ranker)
        for metric in ("l2", "kissme")
        for ranker in ("aver", "rnp")
    ]
    assert all(10 < row["rank1"] <= row["rank5"] <= row["rank10"] <= 100 for row in rows)
    assert all(row["rank1"] <= row["map"] for row in rows)
    table = bench_caviar(*choices).stdout
    assert all(f"{row['rank1']:.1f} ±" in table for row in rows)


def test_sweeps_take_lists_of_numbers(bench_caviar):
    rows = json.loads(bench_caviar("--pca", "0,10", "--strips", 3, "--json").stdout)
    assert [(row["pca"], row["strips"]) for row in rows] == [(None, 3), (10, 3)]
    with pytest.raises(ValueError, match="--pca got 'many'"):
        bench_caviar("--pca", "many")


def test_a_plugins_failure_is_reported_and_fails_a_run_with_nothing_else(
    bench_caviar, tmp_path, monkeypatch
):
    monkeypatch.setattr(METRICS, "_entries", dict(METRICS._entries))
    plugin = tmp_path / "mine.py"
    plugin.write_text("from reid.metrics import *\nregister_metric('unfinished', Metric)\n")
    some = bench_caviar("--plugin", plugin, "--metric", "unfinished", "--metric", "l2")
    assert (some.exit_code, "whos + l2" in some.stdout) == (0, True)
    assert "Failed: whos + unfinished: NotImplementedError" in some.stderr
    assert bench_caviar("--metric", "unfinished").exit_code == 1
    plugin.write_text("\n1 / 0")
    with pytest.raises(ValueError, match=r"mine\.py failed on line 2"):
        bench_caviar("--plugin", plugin)


def test_datasets_lists_and_checks(retrace, shared_data, tmp_path):
    listed = {info["name"]: info for info in json.loads(retrace("datasets", "--json").stdout)}
    assert (listed["ward-12"]["people"], listed["viper"]["attributes"]) == (70, ["VV", "IV"])
    assert "Research only" in retrace("datasets", "Market-1501").stdout
    assert retrace("datasets", "viper", "--root", shared_data).exit_code == 0
    (tmp_path / "cam_a").mkdir()
    (tmp_path / "cam_a" / "000_45.bmp").touch()
    partial = retrace("datasets", "viper", "--root", tmp_path, "--json")
    assert partial.exit_code == 1
    assert "1 images, expected 1264" in json.loads(partial.stdout)[0]["problems"]


def test_train_matcher_writes_a_file_that_loads(retrace, shared_data, tmp_path):
    choices = ["--root", shared_data, "--ranker", "srid", "--out", tmp_path / "mall.matcher"]
    printed = json.loads(retrace("train-matcher", "caviar", *choices, "--json").stdout)
    matcher = Matcher.load(tmp_path / "mall.matcher")
    assert matcher.fingerprint == printed["fingerprint"]
    assert matcher.names == {"feature": "whos", "metric": "xqda", "ranker": "srid"}
