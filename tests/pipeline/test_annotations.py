import json

import numpy as np
import pytest
from PIL import Image

from pipeline.annotations import read_boxes, read_crops, read_negatives


def save_image(path, colour=(200, 30, 10), size=(120, 160)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, colour).save(path)


def voc(name, *objects):
    items = "".join(
        f"<object><name>{label}</name><difficult>{difficult}</difficult><bndbox><xmin>11</xmin>"
        "<ymin>21</ymin><xmax>50</xmax><ymax>120.0</ymax></bndbox></object>"
        for label, difficult in objects
    )
    return f"<annotation><filename>{name}</filename>{items}</annotation>"


def test_coco(tmp_path):
    save_image(tmp_path / "train" / "a.png")
    save_image(tmp_path / "train" / "b.png")
    (tmp_path / "annotations").mkdir()
    coco = {
        "images": [{"id": 7, "file_name": "a.png"}, {"id": 8, "file_name": "C:\\set\\B.PNG"}],
        "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "Person"}],
        "annotations": [
            {"image_id": 7, "category_id": 2, "bbox": [10, 20, 40, 100], "iscrowd": 0},
            {"image_id": "7", "category_id": 2, "bbox": [60, 0, 50, 50], "iscrowd": 1},
            {"image_id": 8, "category_id": 1, "bbox": [1, 2, 3, 4]},
        ],
    }
    (tmp_path / "annotations" / "train.json").write_text(json.dumps(coco), "utf-8-sig")
    first, second = read_boxes(tmp_path / "annotations" / "train.json")
    assert (first.people.tolist(), first.ignored.tolist()) == (
        [[10, 20, 40, 100]],
        [[60, 0, 50, 50]],
    )
    assert second.people.shape == (0, 4)
    assert second.load()[0, 0].tolist() == [200, 30, 10]


def test_voc_xml_even_after_renaming(tmp_path):
    save_image(tmp_path / "JPEGImages" / "new.jpg")
    (tmp_path / "new.XML").write_text(voc("old.jpg", ("person", 0), ("person", 1), ("car", 0)))
    (image,) = read_boxes(tmp_path)
    assert image.people.tolist() == image.ignored.tolist() == [[10, 20, 40, 100]]


def test_pascal_text(tmp_path):
    save_image(tmp_path / "PNGImages" / "a.png")
    (tmp_path / "readme.txt").write_text("About this set")
    (tmp_path / "a.txt").write_bytes(
        b'# caf\xe9\r\nImage filename : "Set/PNGImages/a.png"\r\nBounding box for object 1 '
        b'"PASperson" (Xmin, Ymin) - (Xmax, Ymax) : (11, 21) - (50, 120)\r\n'
    )
    assert read_boxes(tmp_path)[0].people.tolist() == [[10, 20, 40, 100]]


def test_mot_challenge_takes_spaced_frames_and_ignores_hidden_people(tmp_path):
    for number in range(1, 12):
        save_image(tmp_path / "seq" / "img1" / f"{number:06}.jpg")
    (tmp_path / "seq" / "gt").mkdir()
    boxes = ["1,10,20,40,100,1", "2,15,10,40,100,1", "3,70,20,40,100,0"]
    rows = [f"{frame},{box}" for frame in range(1, 12) for box in boxes]
    (tmp_path / "seq" / "gt" / "gt.txt").write_text("\n".join(rows))
    _, second = read_boxes(tmp_path)
    assert second.people.tolist() == [[10, 20, 40, 100]]
    assert len(second.ignored) == 2
    assert second.load()[0, 0].tolist() == pytest.approx([200, 30, 10], abs=3)


def test_crops_and_negatives(tmp_path):
    save_image(tmp_path / "deep" / "a.PNG", size=(96, 160))
    (tmp_path / "._a.png").write_text("a resource fork")
    (crop,), (negative,) = read_crops(tmp_path, 0.625), read_negatives(tmp_path)
    assert crop.people == pytest.approx(np.array([[27.5, 30, 41, 100]]))
    assert (crop.is_crop, len(negative.people)) == (True, 0)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"images": []}', "not COCO JSON"),
        ("a.xml", "<annotation><obj", "damaged"),
        ("a.xml", voc("missing.jpg", ("person", 0)), "missing.jpg"),
        ("a.xml", voc("twice.png", ("person", 0)), "could be"),
        ("a.xml", voc("x/twice.png", ("cat", 0)), "no boxes of people"),
    ],
)
def test_bad_annotations_name_their_cause(tmp_path, name, text, message):
    save_image(tmp_path / "x" / "twice.png")
    save_image(tmp_path / "y" / "twice.png")
    (tmp_path / name).write_text(text)
    with pytest.raises((ValueError, OSError), match=message):
        read_boxes(tmp_path / name if name.endswith("json") else tmp_path)


def test_boxes_in_someone_elses_folder_are_not_taken_for_missing(tmp_path, locked_out):
    (tmp_path / "boxes.json").touch()
    with locked_out(tmp_path), pytest.raises(PermissionError, match="who owns its folder"):
        read_boxes(tmp_path / "boxes.json")
