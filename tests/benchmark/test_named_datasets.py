"""Each loader and protocol, on real files where we have them and otherwise on a miniature."""

import io
import itertools
import struct
import zipfile

import numpy as np
import pytest
from PIL import Image

from benchmark import load_dataset, run_benchmark
from benchmark.datasets import ATTRIBUTES, DISTRACTOR, catalogue, check_datasets
from benchmark.splits import make_splits

VERSIONS = pytest.mark.parametrize("version", ["5", "7.3"])
PEOPLE = range(1, 7)


def labels(dataset, records):
    chosen = dataset.records.people[records], dataset.records.cameras[records]
    return list(zip(*(values.tolist() for values in chosen), strict=True))


def people(dataset, records):
    return sorted(set(dataset.records.people[records].tolist()))


def mask(count, chosen):
    return np.isin(np.arange(count), chosen)


def test_the_catalogue_has_the_papers_seventeen_datasets():
    infos = catalogue().values()
    assert len(infos) == 21
    assert len({info.citation for info in infos}) == 17
    assert all(set(info.attributes) <= set(ATTRIBUTES) for info in infos)


@pytest.mark.parametrize("name", catalogue())
def test_a_missing_folder_gives_the_layout_and_whom_to_ask(name, tmp_path):
    for root in (tmp_path, tmp_path / "nowhere"):
        with pytest.raises(FileNotFoundError) as error:
            load_dataset(name, root)
        assert catalogue()[name].layout in str(error.value)
        assert catalogue()[name].source in str(error.value)


def test_real_viper_with_the_authors_partition(shared_data):
    viper = load_dataset("VIPeR", shared_data / "VIPeR")
    splits, origin = make_splits(viper)
    assert (origin, len(splits)) == ("Partition_viper.mat", 10)
    assert viper.people[0] == 0  # a real person here, though a distractor elsewhere
    for split in splits:
        first, second = split.trials
        assert len(people(viper, split.train)) == len(first.probes) == 316
        assert people(viper, first.probes) == people(viper, first.gallery)
        assert not set(people(viper, split.train)) & set(people(viper, first.probes))
        assert set(viper.cameras[first.probes]) == set(viper.cameras[second.gallery]) == {2}


def test_real_folders_have_the_expected_counts(shared_data):
    found = {r["dataset"]: (r["people"], r["images"]) for r in check_datasets(shared_data)}
    assert found == {"viper": (632, 1264), "caviar": (50, 1000)}


def test_gog_with_xqda_reproduces_the_paper_on_viper(shared_data):
    (result,) = run_benchmark("viper", shared_data, "gog", "xqda", jobs=1).results
    assert result.rank1 == pytest.approx(41.1, abs=1.5)
    assert result.rank10 == pytest.approx(82.1, abs=1.5)


def test_real_caviar_ranks_sets_of_ten(shared_data):
    caviar = load_dataset("caviar", shared_data)
    (trial,) = make_splits(caviar)[0][0].trials
    assert set(np.diff(caviar.records.starts)) == {10}
    assert labels(caviar, trial.gallery) == [(p, 2) for p in people(caviar, trial.probes)]
    assert len(trial.probes) == 25


# name: (folder, an image's path, cameras on disk, shots, cameras used)
MINIATURES = {
    "viper": ("VIPeR", "cam_{letter}/{p:03}_45.bmp", (1, 2), 1, (1, 2)),
    "cuhk01": ("campus", "{p:04}{running:03}.png", (1, 2), 2, (1, 2)),
    "caviar": ("CAVIARa", "{p:04}{running:03}.jpg", (1, 2), 10, (1, 2)),
    "ilids-vid": ("i-LIDS-VID", "sequences/cam{c}/person{p:03}/f{s}.png", (1, 2), 3, (1, 2)),
    "v47": ("V-47_Images", "StandardFormat/cam{c}/{p:03}/{s}.png", (1, 2), 2, (1, 2)),
    "ward-13": ("WARD", "{p:04}{c:04}{s:04}.png", (1, 2, 3), 2, (1, 3)),
    "saivt-58": ("SAIVT-SoftBio", "cropped_images/{p}/s-{s}-c{c}-9.jpeg", (3, 5, 8), 2, (5, 8)),
    "raid-14": ("RAiD", "cam{c}/{p:03}/{s}.png", (1, 2, 4), 2, (1, 4)),
}


@pytest.mark.parametrize("name", MINIATURES)
def test_layouts_load_in_record_order_from_the_folder_or_its_parent(name, tmp_path, draw, calls):
    folder, template, cameras, shots, used = MINIATURES[name]
    for p, c, s in itertools.product(PEOPLE, cameras, range(1, shots + 1)):
        fields = {"letter": "ab"[(c - 1) % 2], "running": (c - 1) * shots + s}
        draw(tmp_path / folder / template.format(p=p, c=c, s=s, **fields), p)
    for root in (tmp_path, tmp_path / folder):
        dataset = load_dataset(name, root)
        expected = [(p, c) for c in used for p in PEOPLE for _ in range(shots)]
        assert list(zip(dataset.people, dataset.cameras, strict=True)) == expected
    assert run_benchmark(dataset, None, "bands", "l2", jobs=1).results[0].rank1 == 100
    assert check_datasets(tmp_path, name)[0]["problems"][0].startswith("6 people, expected")


@VERSIONS
def test_grid_keeps_distractors_in_every_gallery(version, tmp_path, draw, save_mat):
    folder = tmp_path / "underground_reid"
    for p in PEOPLE:
        draw(folder / "probe" / f"{p:04}_5_100_1_2_3_4.jpeg")
        draw(folder / "gallery" / f"{p:04}_5_200_1_2_3_4.jpeg")
        draw(folder / "gallery" / f"0000_{p}_300_1_2_3_4.jpeg")
    cells = [
        [{"z": np.array([[9.0]]), "y": np.array([[8.0]]), "idx_train": np.array([train])}]
        for train in ([1, 2, 5], [2, 3, 4])
    ]
    save_mat(folder / "features_and_partitions.mat", {"trainIdxAll": cells}, version)
    grid = load_dataset("grid", tmp_path)
    first, second = make_splits(grid)[0]
    assert (people(grid, first.train), people(grid, second.train)) == ([1, 2, 5], [2, 3, 4])
    (trial,) = first.trials
    assert labels(grid, trial.probes) == [(3, 1), (4, 1), (6, 1)]
    assert labels(grid, trial.gallery) == [(DISTRACTOR, 2)] * 6 + [(3, 2), (4, 2), (6, 2)]


@pytest.mark.parametrize("template", ["RGB/{p}_{s}_FRAME.bmp", "{p}/{s}.bmp"])
def test_3dpes_drops_the_lone_image_and_ignores_cameras(template, tmp_path, draw):
    for p in range(1, 12):
        for s in range(1 if p == 7 else 3):
            draw(tmp_path / "3DPeS" / template.format(p=p, s=s))
    dataset = load_dataset("3dpes", tmp_path)
    assert dataset.counts() == {"people": 10, "images": 30, "cameras": 1}
    (trial,) = make_splits(dataset)[0][0].trials
    assert (len(trial.probes), len(trial.gallery)) == (10, 5)
    assert people(dataset, trial.gallery) == people(dataset, trial.probes)


def test_cuhk02_pools_its_pairs_and_keeps_one_gallery_image_a_person(tmp_path, draw):
    for pair, view, p, s in itertools.product((1, 2), (1, 2), (1, 2), (1, 2)):
        draw(tmp_path / "Dataset" / f"P{pair}" / f"cam{view}" / f"{p:03}_{s:05}.png")
    dataset = load_dataset("cuhk02", tmp_path)
    assert dataset.people[::2].tolist() == [1001, 1002, 1001, 1002, 2001, 2002, 2001, 2002]
    assert dataset.cameras[::4].tolist() == [1, 2, 1, 2]
    for trial, view in zip(make_splits(dataset)[0][0].trials, (1, 2), strict=True):
        assert dataset.cameras[trial.probes].tolist() == [view] * 4
        assert labels(dataset, trial.gallery) == [
            (p, 3 - view) for p in people(dataset, trial.probes)
        ]


def test_cuhk03_uses_detected_boxes_of_three_pairs_and_its_test_sets(tmp_path, save_mat):
    pairs = np.empty((5, 1), object)
    for pair in range(5):
        pairs[pair, 0] = cells = np.empty((2, 10), object)
        for row, column in np.ndindex(2, 10):
            pixels = np.full((12, 5, 3), (pair, row, column), np.uint8)
            cells[row, column] = np.empty((0, 0)) if column in (3, 4, 9) else pixels
    tests = [np.array([[1.0, 2], [3, 1]]), np.array([[2.0, 1], [2, 2]])]
    path = tmp_path / "cuhk03_release" / "cuhk-03.mat"
    save_mat(path, {"detected": pairs, "testsets": tests}, "7.3")
    dataset = load_dataset("cuhk03", tmp_path)
    assert dataset.counts() == {"people": 6, "images": 42, "cameras": 2}
    for entry in dataset.entries:
        pixels = entry.image.read()
        pair, row, column = pixels[0, 0].tolist()
        assert pixels.shape == (12, 5, 3)
        assert (entry.person, entry.camera) == (1000 * pair + 1001 + row, 1 + (column > 4))
    splits = make_splits(dataset)[0]
    assert [people(dataset, s.test_records()) for s in splits] == [[1002, 3001], [2001, 2002]]
    assert people(dataset, splits[0].train) == [1001, 2001, 2002, 3002]


def test_market_drops_junk_and_the_probes_own_camera(tmp_path, draw, calls):
    folder = tmp_path / "Market-1501-v15.09.15"
    for name, person in {
        "bounding_box_train/0002_c1s1_000451_03.jpg": 2,
        "query/0001_c1s1_001051_00.jpg.jpg": 1,
        "bounding_box_test/0001_c1s1_001052_00.jpg": 1,  # would be first, but for its camera
        "bounding_box_test/-1_c2s1_000001_00.jpg": 1,
        "bounding_box_test/0000_c3s1_000001_00.jpg": 1,  # a lookalike
        "bounding_box_test/0001_c2s1_000001_00.jpg": 5,
        "gt_bbox/0001_c2s1_000001_00.jpg": 1,
        "images/0000_c4s1_000001_00.jpg": 1,
        "images/-1_c4s1_000002_00.jpg": 1,
    }.items():
        draw(folder / name, person)
    (result,) = run_benchmark("market1501", tmp_path, "bands", "l2", jobs=1).results
    assert (result.cmc[:2], result.map, result.map_step) == ([0, 100], 25, 50)
    crowded = load_dataset("market1501", tmp_path, distractors=True)
    assert run_benchmark(crowded, None, "bands", "l2", jobs=1).results[0].cmc[:4] == [0, 0, 0, 100]


@VERSIONS
def test_duke_weights_trials_by_probes_in_two_groups(version, tmp_path, draw, save_mat, calls):
    # Person 4 changed clothes, so is missed from camera 1; camera 2's only probe is found.
    for camera, person in itertools.product((1, 2), range(1, 5)):
        clothes = 1 if (camera, person) == (1, 4) else person
        draw(tmp_path / "ReID" / f"cam{camera}" / f"{person:04}" / "p_c_f_1.jpg", clothes)
    dataset = load_dataset("duke", tmp_path)
    with pytest.raises(FileNotFoundError, match=r"Partition_DukeReID\.mat"):
        make_splits(dataset)
    partition = {
        "idx_train": mask(8, []),
        "idx_test": mask(8, range(8)),
        "idx_probe": np.array([mask(8, [3]), mask(8, [1, 2, 3]), mask(8, [5])]),
        "idx_gallery": np.array([mask(8, range(4, 8)), mask(8, range(4, 8)), mask(8, range(4))]),
        "cam_pairs": np.array([[1.0, 2], [1, 0], [2, 0]]),
    }
    save_mat(tmp_path / "Partition_DukeReID.mat", {"partition": [partition]}, version)
    (result,) = run_benchmark(dataset, None, "bands", "l2", jobs=1).results
    assert result.rank1 == 75  # unweighted it would be 83.3
    assert result.groups["camera pairs"]["rank1"] == 0


@VERSIONS
def test_airport_keeps_the_order_and_labels_of_its_lists(version, tmp_path, draw, save_mat):
    folder = tmp_path / "AirportALERT_image"
    rows = [(37, 21001), (32, 21001), (37, 11001), (32, 5), (32, 11001)]
    for camera, person in rows:
        draw(folder / f"Cam{camera}" / str(person) / "a.png", person)
    (folder / "filepath.txt").write_text("".join(f"cam{c}\\{p}\\a.png\r\n" for c, p in rows))
    (folder / "camid.txt").write_text("".join(f"{c}\r\n" for c, _ in rows))
    (folder / "personID.txt").write_text("".join(f"{p}\r\n" for _, p in rows))
    partition = {
        "idx_train": mask(5, [0, 1]),
        "idx_test": mask(5, [2, 3, 4]),
        "idx_probe": mask(3, [0]),
        "idx_gallery": mask(3, [1, 2]),
        "galCam": np.array([[32.0]]),
    }
    save_mat(folder / "partition_Airport.mat", {"partition": [partition]}, version)
    dataset = load_dataset("airport", tmp_path)
    (split,) = make_splits(dataset)[0]
    assert labels(dataset, split.train) == [(21001, 37), (21001, 32)]
    assert labels(dataset, split.trials[0].probes) == [(11001, 37)]
    assert labels(dataset, split.trials[0].gallery) == [(5, 32), (11001, 32)]
    assert dataset.images[4].read().shape == (16, 8, 3)
    (folder / "Cam32" / "5" / "a.png").unlink()
    (damaged,) = check_datasets(tmp_path)
    assert "1 images of filepath.txt are missing" in damaged["problems"][0]


def test_prid_needs_27_frames_in_both_views_and_splits_by_position(tmp_path, draw, save_mat):
    frames = {3: 27, 5: 26, 8: 27, 9: 28, 200: 27, 201: 27}
    for letter, (person, count) in itertools.product("ab", frames.items()):
        for frame in range(count if letter == "b" else 27):
            draw(tmp_path / f"prid_2011/multi_shot/cam_{letter}/person_{person:04}/{frame:04}.png")
    path = tmp_path / "train-test people splits" / "train_test_splits_prid.mat"
    save_mat(path, {"ls_set": np.array([[4, 1, 2, 3]])}, "5")
    dataset = load_dataset("prid", tmp_path)
    (split,) = make_splits(dataset)[0]
    assert people(dataset, split.train) == [8, 9]
    assert labels(dataset, split.trials[0].probes) == [(3, 1), (200, 1)]


def test_the_real_ilids_vid_split_file(shared_data, tmp_path, draw):
    first = draw(tmp_path / "first" / "a.png").read_bytes()
    for camera, person in itertools.product((1, 2), range(2, 602, 2)):
        folder = tmp_path / f"i-LIDS-VID/sequences/cam{camera}/person{person:03}"
        folder.mkdir(parents=True)
        (folder / "a.png").write_bytes(first)
    dataset = load_dataset("iLIDSVID", tmp_path)
    splits, _ = make_splits(dataset, shared_data / "partitions" / "splits_ilidsvid.mat")
    assert [(len(s.train), len(s.trials[0].probes)) for s in splits] == [(300, 150)] * 10
    with pytest.raises(ValueError, match=r"178 people.*has 300"):
        make_splits(dataset, shared_data / "partitions" / "splits_prid.mat")


@VERSIONS
def test_raid_leaves_out_people_whom_one_camera_missed(version, tmp_path, save_mat):
    rows = [(p, c) for p in (9, 8, 7) for c in (1, 2, 3) for _ in "ab" if (p, c) != (8, 3)]
    images = np.stack([np.full((16, 8, 3), (p, c, 0), np.uint8) for p, c in rows], axis=-1)
    person, camera = np.array(rows, float).T
    fields = {"images": images, "masks": images[:, :, 0], "cam": camera, "personID": person}
    path = save_mat(tmp_path / "RAiD_Dataset" / "RAiD_4Cams.mat", {"dataset": [fields]}, version)
    path.with_name("Notes.mat").write_text("not a MAT file")
    assert load_dataset("raid-12", tmp_path).counts()["people"] == 3

    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(path, path.name)
    path.unlink()
    for number, part in enumerate(np.array_split(np.frombuffer(packed.getvalue(), "u1"), 3), 1):
        with pytest.raises((FileNotFoundError, ValueError), match=r"RAiD_4Cams\.zip\.001"):
            load_dataset("raid-13", tmp_path)
        path.with_suffix(f".zip.{number:03}").write_bytes(part.tobytes())
    dataset = load_dataset("raid-13", tmp_path)
    assert labels(dataset, np.arange(4)) == [(7, 1), (9, 1), (7, 3), (9, 3)]
    assert all(e.image.read()[15, 7].tolist() == [e.person, e.camera, 0] for e in dataset.entries)


def test_saivt_cuts_its_boxes_out_of_whole_frames(tmp_path, draw):
    boxes = {998: (2, 4, 6, 12), 999: (0, 0, 0, 0), 1000: (-3, 8, 50, 50)}
    for person, camera in (1, 3), (1, 5), (1, 8), (2, 3), (10, 3), (10, 8):
        folder = tmp_path / f"SAIVT-SoftBio/Uncontrolled/Subject{person:03}/Camera{camera:02}"
        names = {frame: f"SAIVT-SBD-Cam{camera:02}-{frame:04}.jpeg" for frame in (997, *boxes)}
        for name in names.values():
            draw(folder / name, person)
        regions = "".join(
            '<ROI image="{}" l="{}" t="{}" r="{}" b="{}"/>'.format(names[frame], *box)
            for frame, box in boxes.items()
        )
        index = folder / f"Sub{person:03}-Cam{camera:02}-ROI.xml"
        index.write_text(f"<View>{regions}</View>")
    for root in (tmp_path, tmp_path / "SAIVT-SoftBio"):
        dataset = load_dataset("saivt-38", root)
        assert labels(dataset, np.arange(4)) == [(1, 3), (10, 3), (1, 8), (10, 8)]
        assert len(dataset.entries) == 8
    inside, cut_off = dataset.images[:2]
    assert np.array_equal(inside.read(), np.asarray(Image.open(inside.path))[4:12, 2:6])
    assert np.array_equal(cut_off.read(), np.asarray(Image.open(cut_off.path))[8:])
    index.write_text("<View><ROI")
    with pytest.raises(ValueError, match=r"Sub010-Cam08-ROI\.xml does not list"):
        load_dataset("saivt-38", tmp_path)


@pytest.mark.parametrize("timestamp_bytes", [8, 16])
def test_hda_labels_detections_by_overlap_and_crops_the_video(timestamp_bytes, tmp_path, draw):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    samples = [(17, 4), (2, 4), (60, 4), (18, 3)]
    for number in range(len(samples)):
        draw(tmp_path / "hda_sample_train_data" / f"T{number + 1:06}.png")
    write("hda_sample_train_data/allT.txt", "".join(f"{c},0,{p},0\n" for c, p in samples))
    video = b"\xed\xfe".ljust(568, b"\0") + struct.pack("<2I", 201, 3).ljust(1024 - 568, b"\0")
    for level in (0, 100, 200):
        jpeg = io.BytesIO()
        Image.new("RGB", (80, 60), (level,) * 3).save(jpeg, "JPEG")
        timestamp = b"time0000".ljust(timestamp_bytes, b"\0")
        video += struct.pack("<I", jpeg.tell() + 4) + jpeg.getvalue() + timestamp
    write("hda_image_sequences_matlab/camera60.seq", video)
    write(
        "hda_annotations/cam60.txt",
        "% vbb version=1.400000\nnFrame=3 n=2\nlog=[]\n\n------\n"
        "lbl='crowd' str=1 end=1 hide=0\npos =[11 11 10 20; ]\nposv=[0 0 0 0; ]\n\n------\n"
        "lbl='person004' str=2 end=3 hide=0\npos =[11 11 10 20; 71 11 12 20; ]\nposv=[]\n",
    )
    write(
        "hda_detections/AcfInria/camera60/Detections/allD.txt",
        "60,0,11,11,10,20,5\n60,1,12,11,10,20,5\n60,1,16,11,10,20,5\n60,2,71,11,12,20,5\n",
    )
    dataset = load_dataset("HDA+", tmp_path)
    (split,) = make_splits(dataset)[0]
    (trial,) = split.trials
    assert labels(dataset, split.train) == labels(dataset, trial.gallery) == [(4, 17), (3, 18)]
    assert labels(dataset, trial.probes) == [(4, 60)] * 2
    crops = [dataset.images[probe].read() for probe in trial.probes]
    assert [(crop.shape, crop.mean()) for crop in crops] == [((20, 10, 3), 100), ((20, 10, 3), 200)]
