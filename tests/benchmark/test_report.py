import base64
import csv
import json
import re

import pytest

from benchmark import run_benchmark
from benchmark.grid.results import Result
from benchmark.report import figures, tables
from reid.features import build_feature


def result(dataset, feature, rank1, metric="xqda", pca=None, splits_id="a"):
    ranks = dict.fromkeys(("rank1", "rank5", "rank10"), rank1)
    rest = {"cmc": [rank1] * 50, "splits_id": splits_id, "settings": {"feature": {}}}
    return Result(dataset, feature, metric, "aver", pca, None, **ranks, **rest)


def test_the_best_is_set_beside_the_published_best():
    results = [result("viper", "elf", 20), result("viper", "gog", 40), result("mine", "elf", 70)]
    viper, mine = tables.best_table(tables.comparisons(results)).rows
    assert viper[2:4] + viper[6:] == ["gog + xqda", "40.0", "gog + xqda", "41.1", "71.1", "82.1"]
    assert mine[6:] == ["–"] * 4


def test_results_on_other_splits_are_not_ranked_together():
    results = [result("viper", "elf", 20), result("viper", "gog", 40, splits_id="b")]
    assert len(tables.comparisons(results)) == 2


def test_attribute_means_use_each_features_best_on_the_same_datasets():
    results = [
        *(result("viper", "gog", 40), result("viper", "gog", 10, "l2"), result("viper", "elf", 20)),
        result("ward-13", "gog", 70),
        *(result("caviar", "gog", 50), result("ward-12", "gog", 90), result("ward-12", "elf", 60)),
    ]
    table = tables.attribute_table(tables.comparisons(results))
    assert table.columns[3:] == ["gog", "elf"]
    assert {(row[0].split(",")[0], row[1]): row[3:] for row in table.rows} == {
        ("VV", "single-shot"): ["40.0", "20.0"],
        ("IV", "single-shot"): ["40.0", "20.0"],
        ("VV", "multi-shot"): ["50.0", "–"],
        ("IV", "multi-shot"): ["80.0", "–"],
        ("RES", "multi-shot"): ["50.0", "–"],
    }


def test_ten_curves_are_named_and_the_rest_are_grey():
    svg = figures.cmc_chart([result("viper", f"f{n}", 60 - n) for n in range(13)]).decode()
    assert re.findall(r">f(\d+) \+ xqda<", svg) == list(map(str, range(10)))
    assert svg.count("stroke: #c9cdd3") == 3


def test_a_sweep_is_drawn_only_for_a_setting_that_varies():
    swept = [result("viper", "gog", 30, pca=pca) for pca in (None, 100, 50)]
    (chart,) = figures.sweep_charts(swept)
    assert re.findall(r">(50|100|no PCA)<", chart.decode())[:3] == ["50", "100", "no PCA"]
    assert figures.sweep_charts(swept[:1]) == []


def test_a_folder_gathers_runs_in_every_format_and_names_stay_text(own_folder, tmp_path, calls):
    out, name = tmp_path / "out", "=<b>50% $x_1$|"
    settings = {"out": out, "jobs": 1, "max_splits": 2}
    run_benchmark(own_folder, None, "signedbands", "l2,broken,nfst-chi2", **settings)
    run = run_benchmark(own_folder, None, {name: build_feature("bands")}, "l2", **settings)

    stored = json.loads((out / "results.json").read_text("utf-8"))
    assert [r["feature"] for r in stored["results"]] == ["signedbands", "signedbands", name]
    rows = list(csv.DictReader((out / "results.csv").read_text("utf-8").splitlines()))
    assert (rows[2]["feature"], float(rows[2]["rank1"])) == (f"'{name}", run.results[0].rank1)
    assert r"50\% \$x\_1\$\textbar{}" in (out / "tables.tex").read_text("utf-8")
    assert r"=\<b\>50% \$x\_1\$\|" in (out / "tables.md").read_text("utf-8")

    page = (out / "report.html").read_text("utf-8")
    assert "=&lt;b&gt;50%" in page
    assert "<b>50%" not in page
    assert all(text in page for text in ("out of luck", "is signed", "Success:", "Failure:"))
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    chart = base64.b64decode(re.search(r"svg\+xml;base64,(.*?)\"", page)[1]).decode()
    assert "50% $x_1$| + l2" in chart

    (split_file,) = (out / "splits").iterdir()
    shared = run_benchmark(own_folder, None, "bands", "l2", partition=split_file, seed=9, jobs=1)
    assert shared.results[0].cmc == run.results[0].cmc


def test_other_images_under_the_same_name_and_labels_are_kept_apart(
    own_folder, tmp_path, draw, calls
):
    for _ in range(2):
        run_benchmark(own_folder, None, "bands", "l2", out=tmp_path / "out", jobs=1, max_splits=1)
        draw(own_folder / "door" / "p03" / "0.png", 99)
    first, second = json.loads((tmp_path / "out" / "results.json").read_bytes())["results"]
    assert first["splits_id"] != second["splits_id"]


def test_an_incomplete_dataset_is_not_set_beside_published_figures(tmp_path, draw, calls):
    for person in range(4):
        for camera in "ab":
            draw(tmp_path / "VIPeR" / f"cam_{camera}" / f"{person:03}_0.bmp", person)
    run_benchmark("viper", tmp_path, "bands", "l2", out=tmp_path / "out", jobs=1, max_splits=1)
    assert "41.1" not in (tmp_path / "out" / "tables.md").read_text("utf-8")
    assert "4 people, expected 632" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_someone_elses_results_file_is_left_alone(own_folder, tmp_path, calls):
    (tmp_path / "results.json").write_text("[1, 2]")
    with pytest.raises(ValueError, match="another --out"):
        run_benchmark(own_folder, None, "bands", "l2", out=tmp_path)
    assert ((tmp_path / "results.json").read_text(), calls("described")) == ("[1, 2]", [])
