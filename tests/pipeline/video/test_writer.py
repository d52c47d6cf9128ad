import av
import numpy as np
import pytest

from pipeline.video import VideoWriter, open_source


@pytest.mark.parametrize("name", ["a.mp4", "new/10:30 門%d.MOV", "a.mkv", "a.avi"])
@pytest.mark.parametrize("size", [(96, 64), (97, 65), (1280, 720)])
def test_round_trip(tmp_path, card, assert_looks_like, name, size):
    with VideoWriter(tmp_path / name, 30000 / 1001, size) as writer:
        for _ in range(3):
            writer.write(card(*size)[::-1])
        assert not (tmp_path / name).exists()
    with open_source(tmp_path / name) as source:
        frames = list(source)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(3) / 29.97, abs=1e-3)
    assert_looks_like(frames[-1].rgb(), card(*(side + side % 2 for side in size))[::-1])
    assert source.problems == []


def test_the_form_that_players_accept(tmp_path, card):
    with VideoWriter(tmp_path / "a.mp4", 25, (96, 64)) as writer:
        writer.write(card())
    with av.open(tmp_path / "a.mp4") as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    content = (tmp_path / "a.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


@pytest.mark.parametrize(("sizes", "message"), [([(96, 64), (8, 8)], "takes"), ([], "one frame")])
def test_a_failure_leaves_the_old_file(tmp_path, card, sizes, message):
    path = tmp_path / "a.mp4"
    path.write_text("old")
    with pytest.raises(ValueError, match=message), VideoWriter(path, 25, (96, 64)) as writer:
        for size in sizes:
            writer.write(card(*size))
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_unknown_suffix(tmp_path):
    with pytest.raises(ValueError, match=r"\.mp4"):
        VideoWriter(tmp_path / "a.txt", 25, (96, 64))
