from functools import partial

import numpy as np
import pytest

from benchmark import load_dataset, run_benchmark, train_matcher
from benchmark.datasets import DISTRACTOR
from benchmark.splits import encode_splits, make_splits
from reid import Matcher

CLEAN = "path,person,camera\nx/a.png,Zoë K,gate\nx/b.png,bob,gate\nx/c.png,Zoë K,hall\n"


@pytest.fixture
def manifest(tmp_path, draw):
    for name in "abc":
        draw(tmp_path / "x" / f"{name}.png")

    def write(text):
        (tmp_path / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "labels.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("x/", "x\\"),
        CLEAN.replace("bob", '"bob"').replace("\n", ",,\n"),
        CLEAN.replace("Zoë K,hall", "Zoe\u0308\u00a0K,hall"),
        "People at the gate, May\n,,\n" + CLEAN + "\n,,\n# checked\n",
        CLEAN.replace("path,person,camera", "File name,Person ID,CAM_ID"),
        "id,cam,image,person\n1,hall,x/c.png,Zoë K\n2,gate,x/b.png,bob\n3,gate,x/a.png,Zoë K",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(text, manifest):
    clean = load_dataset(manifest(CLEAN))
    assert (clean.people.tolist(), clean.cameras.tolist()) == ([1, 2, 2], [1, 1, 2])
    assert load_dataset(manifest(text)).entries == clean.entries


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("Zoë K,hall", "zoë k,hall"), "line 4: the person 'zoë k' may or may not"),
        (CLEAN.replace("Zoë K", "007").replace("bob", "7"), "line 3: the person '7' may or"),
        (CLEAN.replace("bob", ""), "line 3: the person is missing"),
        (CLEAN.replace("hall", "#N/A"), "line 4: the camera is missing"),
        (CLEAN.replace("bob", "1.23E+15"), "rounded"),
        (CLEAN.replace("bob", "Smith, Bob"), "line 3: more cells than headings"),
        (CLEAN.replace("c.png", "a.png"), "also on line 2"),
        (CLEAN.replace("c.png", "d.png"), "line 4: there is no image 'x/d.png'"),
        (CLEAN.partition("\n")[2], "no header"),
        (CLEAN.partition("\n")[0], "no rows"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("path,person,split\nx/a.png,a,train\nx/b.png,b,\n", "some images only"),
        ("path,person,split\nx/a.png,a,train\nx/b.png,a,test\n", "both in training and in"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(text, message, manifest):
    with pytest.raises(ValueError, match=message):
        load_dataset(manifest(text))


def test_text_ids_twelve_cameras_and_png_files_need_no_code(tmp_path, draw):
    rows = ["path,person,camera"]
    for person, name in enumerate(["ann", "bo b", "cé", "D-4", "e", "f"]):
        for camera in range(12):
            draw(tmp_path / "images" / f"{person}-{camera}.png", person)
            rows.append(f"{person}-{camera}.png,{name},door {camera}")
    (tmp_path / "mine.csv").write_text("\n".join(rows), "utf-8")
    run = run_benchmark(tmp_path / "mine.csv", tmp_path / "images", "whos", "l2", jobs=1)
    (result,) = run.results
    assert (result.dataset, result.rank1, result.probes) == ("mine", 100, 10 * 3 * 12)


def test_one_camera_names_the_same_camera_rule_and_its_switch(own_folder, calls):
    (own_folder / "yard").rename(own_folder.parent / "yard")
    with pytest.raises(ValueError, match=r"same-camera rule.*--no-same-camera-rule"):
        run_benchmark(own_folder, None, "bands", "l2")
    dataset = load_dataset(own_folder, same_camera_rule=False)
    (result,) = run_benchmark(dataset, None, "bands", "xqda", jobs=1).results
    assert (result.probes, result.cmc[7]) == (10 * 8, 100)


def test_five_gallery_items_give_a_full_curve_and_count_unmatched_probes(tmp_path):
    rows = [
        ("a", 1, "query", 0.0),  # its own camera's image is left out, so its match is second
        ("b", 1, "query", 1.0),
        ("c", 1, "query", 7.0),  # seen by this camera only
        ("z", 1, "query", 9.0),
        ("a", 1, "gallery", 0.0),
        ("a", 2, "gallery", 2.0),
        ("b", 2, "gallery", 1.0),
        ("c", 1, "gallery", 7.0),
        ("", 2, "distractor", 5.0),
    ]
    lines = ["person,camera,split", *(f"{p},{c},{split}" for p, c, split, _ in rows)]
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    np.save(tmp_path / "mine.npy", [row[3:] for row in rows])
    run = run_benchmark(tmp_path / "labels.csv", None, tmp_path / "mine.npy", "l2", jobs=1)
    (result,) = run.results
    assert result.cmc == [50] + [100] * 49
    assert (result.probes, result.unmatched_probes) == (4, 2)
    assert (result.map, result.map_step) == (62.5, 75)


def test_market_style_names_with_any_number_of_cameras(tmp_path, draw):
    for name in "train/0005_c1_a", "query/0007_c12_a", "test/0007_c1s1_a", "test/0000_c1_a":
        draw(tmp_path / "mine" / f"{name}.jpg")
    draw(tmp_path / "mine" / "test" / "-1_c1_a.jpg")
    dataset = load_dataset(tmp_path / "mine")
    (split,) = make_splits(dataset)[0]
    (trial,) = split.trials
    assert dataset.people[trial.gallery].tolist() == [DISTRACTOR, *dataset.people[trial.probes]]
    assert (len(split.train), dataset.counts()["cameras"]) == (1, 2)


def test_person_folders_above_camera_folders_are_not_swapped(tmp_path, draw):
    for person in ("ann", "bob", "eve"):
        for camera in ("cam1", "cam2"):
            draw(tmp_path / "mine" / person / camera / "a.png")
    assert load_dataset(tmp_path / "mine").counts() == {"people": 3, "images": 6, "cameras": 2}


def test_folders_that_may_be_one_person_are_named(own_folder):
    (own_folder / "yard" / "p03").rename(own_folder / "yard" / "P03")
    with pytest.raises(ValueError, match=r"'P03' and 'p03'"):
        load_dataset(own_folder)


def test_a_partition_that_trains_on_its_probes_is_refused(own_folder, tmp_path, save_mat):
    door = np.arange(64) < 32
    trains = np.arange(64) % 2 == 0
    masks = {"idx_train": trains, "idx_test": ~trains}
    masks |= {"idx_probe": door[~trains], "idx_gallery": ~door[~trains]}
    path = save_mat(tmp_path / "other.mat", {"partition": [masks]}, "5")
    with pytest.raises(ValueError, match="trains on people whom it tests"):
        make_splits(load_dataset(own_folder), path)


def test_person_minus_one_of_a_mat_file_matches_nobody(tmp_path, save_mat):
    labels = {"personID": np.array([-1.0, 1, -1, 1]), "camID": np.array([1.0, 1, 2, 2])}
    dataset = load_dataset(save_mat(tmp_path / "mine.mat", labels, "5"))
    assert dataset.people.tolist() == [DISTRACTOR, 1, DISTRACTOR, 1]


def test_train_and_test_without_queries_fix_the_people(tmp_path):
    rows = [f"{p},{c},{'train' if p < 3 else 'Test'}" for p in range(5) for c in "ab"]
    (tmp_path / "labels.csv").write_text("\n".join(["person,camera,split", *rows]))
    (split,) = make_splits(load_dataset(tmp_path / "labels.csv"))[0]
    assert (len(split.train), [len(trial.probes) for trial in split.trials]) == (6, [2, 2])


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_a_mat_file_is_both_labels_and_features(version, tmp_path, save_mat):
    people = np.random.default_rng(0).permutation(16) // 2
    cameras = [np.count_nonzero(people[:row] == people[row]) for row in range(16)]
    variables = {"features": np.eye(8)[people], "personID": people, "camID": np.array(cameras)}
    path = save_mat(tmp_path / "mine.mat", variables, version)
    assert run_benchmark(path, None, path, "l2", jobs=1).results[0].rank1 == 100


def test_precomputed_features_that_do_not_fit_are_refused(own_folder, tmp_path, save_mat):
    np.save(tmp_path / "short.npy", np.zeros((10, 3)))
    np.save(tmp_path / "holes.npy", np.full((64, 3), np.nan))
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    save_mat(tmp_path / "mixed.mat", {"features": np.eye(64), "personID": np.arange(64) % 16}, "5")
    for name, message in {
        "short.npy": "each of the 64 images",
        "holes.npy": "NaN",
        "objects.npy": "not an array of numbers",
        "mixed.mat": "not in the order",
    }.items():
        with pytest.raises(ValueError, match=message):
            run_benchmark(own_folder, None, tmp_path / name, "l2")


def test_one_seed_gives_the_same_split_file_on_every_machine(tmp_path):
    rows = [f"{person},{camera}" for camera in "ab" for person in "pqrs"]
    files = []
    for listed in (rows, rows[::-1]):
        (tmp_path / "labels.csv").write_text("\n".join(["person,camera", *listed]))
        dataset = load_dataset(tmp_path / "labels.csv")
        files.append(encode_splits(make_splits(dataset, seed=7)[0], dataset.records))
    assert files[0] == files[1]
    # By `printf 7/0/people/N | sha256sum` the people come as 1, 4, 3, 2; the first half trains.
    assert b'"splits":[{"train":[0,3,4,7],' in files[0]
    assert encode_splits(make_splits(dataset, seed=8)[0], dataset.records) != files[0]


def test_a_saved_split_file_serves_only_its_own_dataset(own_folder, tmp_path):
    dataset = load_dataset(own_folder)
    saved = encode_splits(make_splits(dataset, seed=3)[0], dataset.records)
    (tmp_path / "splits.json").write_bytes(saved)
    assert (
        encode_splits(make_splits(dataset, tmp_path / "splits.json")[0], dataset.records) == saved
    )
    (own_folder / "door" / "p00" / "0.png").unlink()
    with pytest.raises(ValueError, match="made for other images"):
        make_splits(load_dataset(own_folder), tmp_path / "splits.json")


def test_a_trained_matcher_is_the_one_that_fit_gives(own_folder, tmp_path):
    dataset = load_dataset(own_folder)
    train_matcher(own_folder, feature="whos", metric="kissme", pca=10).save(tmp_path / "matcher")
    trained = Matcher.load(tmp_path / "matcher")
    images = [image.read() for image in dataset.images]
    plain = Matcher(trained.feature, "kissme", pca=10).fit(images, dataset.people, dataset.cameras)
    assert trained.fingerprint == plain.fingerprint


def test_training_leaves_out_a_datasets_test_people(tmp_path, draw, calls):
    for role, people in {"train": (1, 2, 3), "query": (4,), "gallery": (0, 4, 5)}.items():
        for person in people:
            draw(tmp_path / "mine" / role / f"{person:04}_c1_a.png", person)
    train_matcher(tmp_path / "mine", feature="learnedbands", metric="l2")
    assert calls("fitted-on") == ["[1, 2, 3]"]


@pytest.mark.parametrize("named", [False, True])
def test_data_in_someone_elses_folder_is_not_taken_for_missing(tmp_path, locked_out, named):
    (folder := tmp_path / "VIPeR").mkdir()
    load_dataset_there = partial(load_dataset, "viper") if named else load_dataset
    with locked_out(tmp_path), pytest.raises(PermissionError, match="who owns its folder"):
        load_dataset_there(folder)
