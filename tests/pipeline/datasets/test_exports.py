import json
import re
from collections import defaultdict

import numpy as np
import pytest
from scipy.io import loadmat

from benchmark import load_dataset, train_matcher
from benchmark.ablations import ablate, run_ablations
from benchmark.splits import make_splits
from pipeline import audit
from pipeline.datasets import export_airport, export_market, exports, market
from pipeline.people import label_false_detection, label_pair
from pipeline.video import read_image

NOON = 1704110400  # UTC


def groups(rows, **wanted):
    """The tracks of each person number, among the rows with those values."""
    tracks = defaultdict(set)
    for row in rows:
        if wanted.items() <= row.items():
            tracks[row["person"]].add(int(row["track"]))
    return sorted(map(sorted, tracks.values()))


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_truth_becomes_the_airport_layout(staged, tmp_path, manifest):
    out = export_airport(staged.site, tmp_path / "out", "GATE", truth=staged.truth).folder
    rows = manifest(out)
    assert groups(rows, kind="paired") == [[1, 6], [2, 7], [3, 8], [4, 9]]
    assert groups(rows, kind="unpaired") == [[10]] and groups(rows, kind="false") == [[5], [11]]
    assert {row["label_source"] for row in rows} == {"truth"}
    assert all((int(row["person"]) < 11001) == (row["kind"] == "false") for row in rows)
    crop = next(row for row in rows if row["track"] == "8")
    seen = [crop[name] for name in ("clip", "frame", "time", "left", "height")]
    assert seen == ["1", "251", "25.000", "420.0", "100.0"]

    paths = (out / "filepath.txt").read_text().split()
    people, cameras = (np.loadtxt(out / name, int) for name in ("personID.txt", "camID.txt"))
    for path, person, camera, row in zip(paths, people, cameras, rows, strict=True):
        assert path.split("\\")[:2] == [f"cam{camera}", f"{person:06}"]
        assert (camera == 37) == (row["camera_name"] == "gate")
        assert read_image(out / row["path"]).shape == (128, 64, 3)

    fields = loadmat(out / "Partition_airport.mat")["partition"][0, 0]
    train, test = (np.flatnonzero(fields[name]) for name in ("idx_train", "idx_test"))
    probes, gallery = (test[fields[name][0] > 0] for name in ("idx_probe", "idx_gallery"))
    assert len(set(people[train])) == len(set(people[probes])) == 2
    assert not set(people[train]) & set(people[test]) and len(train) + len(test) == len(rows)
    assert set(cameras[probes]) == {37} and set(cameras[gallery]) == {fields["galCam"].item()}
    assert {"10", "11"} < {rows[at]["track"] for at in gallery}
    positive, negative = (people[train][fields[f"ix_{name}_pair"] - 1] for name in ("pos", "neg"))
    assert len(positive) >= 8 and (positive[:, 0] == positive[:, 1]).all()
    assert len(negative) and (negative[:, 0] != negative[:, 1]).all()
    assert audit.entries(staged.site)[-1].items() >= {"action": "export", "images": 24}.items()


@pytest.mark.parametrize("seed", range(3))
def test_half_of_the_clips_train(stage, tmp_path, manifest, seed):
    clips = [(start, 20) for start in (0, 20, 50, 80)]
    script = [
        (camera, start + delay + 4 * at, 1 + start + at)
        for start, _ in clips
        for camera, delay in (("gate", 0), ("hall", 9))
        for at in range(2)
    ]
    made = stage(script, clips)
    rows = manifest(export_airport(made.site, tmp_path / "out", truth=made.truth, seed=seed).folder)
    trained, tested = (
        {r["clip"] for r in rows if (r["role"] == "train") is t} for t in (True, False)
    )
    assert len(trained) == len(tested) == 2 and not trained & tested
    assert all(int(row["person"]) // 10_000 == int(row["clip"]) for row in rows)


def test_guesses_are_exported_only_on_request(staged, tmp_path, manifest):
    with staged.site.writing() as gallery:
        gallery.database.execute("UPDATE tracks SET person = iif(id IN (1, 6, 10), 101, 200 + id)")
    with pytest.raises(ValueError, match="Nobody is labelled as seen by two cameras"):
        export_airport(staged.site, tmp_path / "out")
    assert not list(tmp_path.glob("*out*"))
    label_pair(staged.site, 2, 7, True)
    label_pair(staged.site, 3, 8, True, source="model")
    label_false_detection(staged.site, 11)
    rows = manifest(export_airport(staged.site, tmp_path / "out").folder)
    assert groups(rows, label_source="user") == [[2, 7], [11]]
    assert len(groups(rows, kind="unlabelled", label_source="none")) == 8
    rows = manifest(export_airport(staged.site, tmp_path / "out", model_labels=True).folder)
    assert groups(rows, kind="paired", label_source="model") == [[1, 6, 10], [3, 8]]
    assert groups(rows, label_source="user") == [[2, 7], [11]]
    assert "model-labelled" in (tmp_path / "out" / "README.md").read_text("utf-8")


def test_each_crop_of_a_mixed_track_goes_to_its_own_person(stage, tmp_path, manifest):
    made = stage([("gate", 0, 1, 1, 2), ("hall", 10, 1), ("hall", 20, 2), ("hall", 30, None)])
    label_pair(made.site, 3, 4, True)  # the truth has no box there, but a user knows
    rows = manifest(export_airport(made.site, tmp_path / "out", truth=made.truth).folder)
    assert groups(rows) == [[1, 2], [1, 3, 4]]
    assert [row["time"] for row in rows if row["track"] == "1" and row["person"] == "11002"] == [
        "4.000",
        "5.000",
    ]


def test_the_card_counts_what_is_there(stage, tmp_path, manifest):
    script = [("=gate_1", 0, 1, 1), ("=gate_1", 1, 2), ("=gate_1", 60, None), ("hall", 70, 1)]
    made = stage(script, started_at=NOON - 40)
    out = export_airport(made.site, tmp_path / "out", truth=made.truth).folder
    card = json.loads((out / "dataset.json").read_bytes())
    counts = [
        card[name] for name in ("people", "images", "false_detections", "distractors", "tracklets")
    ]
    assert counts == [2, 10, 2, 4, 5]
    assert card["cameras"][0]["heights"] == [100] * 3
    assert [list(crowd.values())[1:] for crowd in card["crowds"][:2]] == [
        ["11:00 UTC", 0.7, 2, round((3.9 + 1.9) / 40, 2), 2],
        ["12:00 UTC", 1.0, 0, 0, 0],
    ]
    assert "| =gate\\_1 | 37 | 8 |" in (out / "README.md").read_text("utf-8")
    last = manifest(out)[-1]
    assert (last["camera_name"], last["date"]) == ("'=gate_1", "2024-01-01T11:59:22.000+00:00")


def test_blurring_takes_the_detail_from_heads_only(staged, tmp_path, manifest):
    def detail(blur_heads, kind="paired"):
        out = export_market(
            staged.site, tmp_path / "out", truth=staged.truth, blur_heads=blur_heads
        )
        image = read_image(
            out.folder / next(row["path"] for row in manifest(out.folder) if row["kind"] == kind)
        ).astype(float)
        return [np.abs(np.diff(part, axis=1)).mean() for part in (image[:30], image[48:])]

    (head, body), (blurred_head, same_body) = detail(False), detail(True)
    assert blurred_head < head / 10 and same_body == pytest.approx(body, rel=0.01)
    assert max(detail(True, "false")) < head / 10


@pytest.mark.parametrize("export", [export_airport, export_market])
def test_an_export_is_reproducible_and_whole(export, staged, tmp_path, monkeypatch):
    out = tmp_path / "sets" / "out"
    first = contents(export(staged.site, out, truth=staged.truth).folder)
    assert out.stat().st_mode & 0o077 == 0
    monkeypatch.setattr("time.asctime", lambda: "another day")
    (out.parent / ".out.retrace-export" / "new" / "killed").mkdir(parents=True)
    assert contents(export(staged.site, out, truth=staged.truth).folder) == first

    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(exports, "write_card", fail)
    with pytest.raises(OSError, match="No space"):
        export(staged.site, out, truth=staged.truth, seed=1)
    assert contents(out) == first and list(out.parent.iterdir()) == [out]


def test_only_an_untouched_export_is_replaced(staged, tmp_path):
    out = export_airport(staged.site, tmp_path / "out", truth=staged.truth).folder
    (out / "cam37" / "notes.txt").write_text("mine")
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "README.md").write_text("mine")
    before = contents(tmp_path)
    for folder in (out, tmp_path / "project", staged.site.folder, tmp_path, out / "README.md"):
        with pytest.raises(OSError, match=r"not part of an earlier export|is a file"):
            export_market(staged.site, folder, truth=staged.truth)
    assert contents(tmp_path) == before


def market_labels(folder):
    """Person and camera as torchreid and fast-reid find them, in the ranges that they assert."""
    found = [re.search(r"([-\d]+)_c(\d)", file.name).groups() for file in folder.glob("*.jpg")]
    labels = [(int(person), int(camera)) for person, camera in found]
    assert all(0 <= person <= 1501 and 1 <= camera <= 6 for person, camera in labels)
    return labels


def test_the_market_layout(staged, tmp_path):
    out = export_market(staged.site, tmp_path / "out", truth=staged.truth).folder
    train, query, gallery = (market_labels(out / name) for name in market.FOLDERS.values())
    trained, sought, shown = ({person for person, _ in part} for part in (train, query, gallery))
    assert len(trained) == len(sought) == 2 and trained | sought == {1, 2, 3, 4}
    assert shown == sought | {0} and len(query) == len(set(query)) == 4
    assert all((person, 3 - camera) in gallery for person, camera in query)
    assert len(train) + len(gallery) == 24
    assert load_dataset(out).counts() == {"people": 4, "images": 28, "cameras": 2}


def test_the_market_layout_keeps_within_its_loaders_limits(stage, tmp_path, monkeypatch, caplog):
    made = stage(
        [(f"c{camera}", 10 * camera + 3 * at, at + 1) for camera in range(7) for at in range(3)]
    )
    with pytest.raises(ValueError, match="up to 6 cameras, not 7"):
        export_market(made.site, tmp_path / "out", truth=made.truth)
    monkeypatch.setattr(market, "MAX_PEOPLE", 2)
    export_market(made.site, tmp_path / "out", truth=made.truth, cameras=["c6", "c0"])
    labels = {
        label
        for name in market.FOLDERS.values()
        for label in market_labels(tmp_path / "out" / name)
    }
    assert labels == {(person, camera) for person in (0, 1, 2) for camera in (1, 2)}
    assert "1 of the 3 are exported as distractors" in caplog.text


def test_the_msmt17_layout_takes_any_number_of_cameras(stage, tmp_path):
    script = [(f"c{n:02}", 8 * n + 2 * at, at + 1) for n in range(11) for at in range(4)]
    made, out = stage([*script, ("c10", 95, None)]), tmp_path / "out"
    for _ in range(2):  # the second replaces the first
        export_market(made.site, out, msmt17=True, truth=made.truth)

    def labels(name, folder):
        """As both loaders read a list."""
        lines = [line.split(" ") for line in (out / f"list_{name}.txt").read_text().splitlines()]
        assert all((out / folder / path).is_file() for path, _ in lines)
        return [(int(person), int(path.split("_")[2])) for path, person in lines]

    cameras, sought = range(1, 12), labels("query", "test")
    assert set(labels("train", "train")) == {(person, n) for person in (0, 1) for n in cameras}
    assert sought == [(person, n) for person in (2, 3) for n in cameras]
    assert set(labels("gallery", "test")) == {*sought, (4, 11)} and not labels("val", "train")


def test_the_benchmark_runs_the_ablations(stage, tmp_path):
    gate = [("gate", 10 * person, person, person) for person in range(1, 5)]
    hall = [("hall", 50 + 10 * person + gap, person) for person in range(1, 5) for gap in (0, 5)]
    made = stage([*gate, *hall, ("hall", 0, None, None), ("hall", 9, 9)])
    out = export_airport(made.site, tmp_path / "out", "gate", truth=made.truth).folder
    data = load_dataset("airport", out)

    def sizes():
        return {
            variant.name.partition("/")[2]: (
                len(split.trials[0].probes),
                len(split.trials[0].gallery),
            )
            for variant, (split,) in ablate(data, make_splits(data)[0])
        }

    expected = {
        "broken": (4, 7),
        "broken-no-false": (4, 5),
        "joined": (4, 4),
        "joined-no-false": (4, 3),
    }
    assert sizes() == expected
    run = run_ablations(
        out, features="histlbp", metrics="l2", cache_folder=tmp_path / "cache", jobs=1
    )
    assert [(one.probes, one.rank1) for one in run.results] == [(n, 100) for n in (8, 4, 4, 4, 4)]
    assert train_matcher(out, feature="histlbp").describe([data.images[0].read()]).any()
    lines = (out / "manifest.csv").read_text("utf-8").splitlines()
    resaved = "\n".join([lines[0], *lines[:0:-1]]).replace(",", ";").replace("false", "FALSE")
    (out / "manifest.csv").write_text(resaved, "utf-8-sig")
    assert sizes() == expected
    (out / "manifest.csv").write_text("\n".join(lines[:-1]), "utf-8")
    with pytest.raises(ValueError, match="has been changed"):
        run_ablations(out)
