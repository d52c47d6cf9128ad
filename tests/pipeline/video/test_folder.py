import pytest
from PIL import Image

from pipeline.video import open_source


def fill(folder, names, size=(8, 6)):
    """Images whose level is their place in `names`."""
    folder.mkdir(parents=True, exist_ok=True)
    for level, name in enumerate(names):
        Image.new("L", size, level).save(folder / name, "PNG")


def levels(source):
    return [frame.rgb()[0, 0, 0] for frame in source]


@pytest.mark.parametrize(
    "names",
    [
        ["frame1.png", "Frame2.PNG", "frame10.jpg", "frame011.png"],
        ["day1.9.png", "day1.10.png", "day2.1.png"],
        ["1700000000.125.png", "1700000000.25.png", "1700000000.5.png"],
        ["a.png", "b.png", "c.png"],
    ],
)
def test_natural_order(tmp_path, names):
    fill(tmp_path, names)
    assert levels(open_source(tmp_path, fps=10)) == list(range(len(names)))


def test_stray_files_are_ignored(tmp_path):
    fill(tmp_path, ["1.png", "2.png", "folder.jpg", "._1.png", "Thumbs.db", "notes.txt"])
    (tmp_path / "3.png").mkdir()
    with open_source(tmp_path, fps=10) as source:
        assert levels(source) == [0, 1]
        assert (source.frame_count, source.size, source.problems) == (2, (8, 6), [])


@pytest.mark.parametrize("given", ["", "img1"])
@pytest.mark.parametrize("line", ["frameRate=7.5", "FRAMERATE = 7,5 ; measured", 'framerate:"7.5"'])
def test_mot_sequence(tmp_path, given, line):
    fill(tmp_path / "img1", ["000001.jpg", "000002.jpg"])
    (tmp_path / "seqinfo.ini").write_text(f"\ufeff[Sequence]\r\nname=50%\r\n{line}\r\n", "utf-8")
    assert [frame.time for frame in open_source(tmp_path / given)] == pytest.approx([0, 1 / 7.5])
    assert open_source(tmp_path / given, fps=30).fps == 30


def test_unusable_frame_rate(tmp_path):
    fill(tmp_path / "img1", ["1.png"])
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=0\n")
    with pytest.raises(ValueError, match="frameRate"):
        open_source(tmp_path)


def test_an_assumed_frame_rate_is_announced(tmp_path, caplog):
    fill(tmp_path, ["1.png"])
    assert open_source(tmp_path).fps == 25
    assert "assuming 25" in caplog.text


def test_damaged_frames_keep_their_numbers(tmp_path):
    fill(tmp_path, ["1.png", "2.png", "3.png", "4.png"])
    (tmp_path / "1.png").write_bytes(b"")
    (tmp_path / "3.png").write_bytes(b"\x89PNG")
    source = open_source(tmp_path, fps=10)
    assert [frame.number for frame in source] == [2, 4]
    assert "2 of the 4" in source.problems[0] and "1.png" in source.problems[0]


def test_frames_keep_the_first_size(tmp_path):
    fill(tmp_path, ["1.png"])
    fill(tmp_path, ["2.png"], size=(16, 12))
    shapes = [(frame.rgb().shape, frame.grey().shape) for frame in open_source(tmp_path, fps=10)]
    assert shapes == [((6, 8, 3), (6, 8))] * 2


def test_folders_without_frames(tmp_path):
    with pytest.raises(ValueError, match="holds no"):
        open_source(tmp_path)
    (tmp_path / "1.jpg").write_text("Some words.")
    with pytest.raises(ValueError, match="not an image"):
        open_source(tmp_path)
