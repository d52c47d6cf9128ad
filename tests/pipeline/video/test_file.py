import os
import struct

import av
import numpy as np
import pytest

from pipeline.video import open_source

KINDS = [
    ("clip.mp4", "libx264"),
    ("clip.mov", "libx265"),
    ("clip.mkv", "libx264"),
    ("clip.webm", "libvpx-vp9"),
    ("clip.avi", "libx264"),
    ("clip.avi", "mpeg4"),
    ("clip.flv", "libx264"),
    ("clip.wmv", "wmv2"),
    ("clip.ts", "libx264"),
    ("clip.m2ts", "libx265"),
    ("clip.mpg", "mpeg2video"),
    ("clip.vob", "libx264"),
    ("clip.h264", "libx264"),
    ("clip.h265", "libx265"),
]


def counting(count):
    """Frames whose brightness gives away their index."""
    return [np.full((64, 96, 3), 20 + 10 * index, np.uint8) for index in range(count)]


def index_of(frame):
    return round((frame.rgb().mean() - 20) / 10)


def panning(count):
    texture = np.random.default_rng(0).integers(0, 256, (32, 48 + count, 3), np.uint8)
    return [texture[:, at : at + 48].repeat(2, 0).repeat(2, 1) for at in range(count)]


def read(path, **options):
    with open_source(path, **options) as source:
        return source, list(source)


@pytest.mark.parametrize("rate", [15, 30])
@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_every_frame_in_order_and_on_time(encode, name, codec, rate):
    source, frames = read(encode(name, counting(20), codec, rate=rate))
    assert [index_of(frame) for frame in frames] == list(range(20))
    assert [frame.number for frame in frames] == list(range(1, 21))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / rate, abs=1e-3)
    assert source.fps == pytest.approx(rate, rel=0.01)
    if name.endswith(("mp4", "mov", "mkv", "webm", "avi", "ts")):
        assert source.frame_count == 20
    assert (source.size, source.problems) == ((96, 64), [])


def test_bare_motion_jpeg(encode):
    source, frames = read(encode("camera.mjpeg", counting(6), "mjpeg", pix_fmt="yuvj420p"))
    assert [index_of(frame) for frame in frames] == list(range(6))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(6) / 25)
    assert source.problems == []


@pytest.mark.parametrize("name", ["phone.mp4", "phone.mkv", "phone.ts"])
def test_variable_frame_rate_is_followed(encode, name):
    stamps = [500, 533, 567, 700, 720, 3000, 3033, 3100]
    source, frames = read(encode(name, counting(8), milliseconds=stamps))
    assert [frame.time for frame in frames] == pytest.approx(np.subtract(stamps, 500) / 1000)
    assert source.problems == []


def test_transport_stream_clock_wraps(encode):
    wrap = 2**33 // 90
    stamps = list(range(wrap - 400, wrap + 400, 40))
    source, frames = read(encode("night.ts", counting(20), milliseconds=stamps))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 25)
    assert source.problems == []


def test_given_fps_overrides_the_timestamps(encode):
    source, frames = read(encode("a.mkv", counting(4), milliseconds=[0, 10, 500, 510]), fps=7)
    assert source.fps == 7
    assert [frame.time for frame in frames] == pytest.approx(np.arange(4) / 7)


def test_threads_give_the_same_pixels(encode):
    path = encode("a.mp4", panning(20))
    for one, many in zip(read(path)[1], read(path, threads=3)[1], strict=True):
        assert one.time == many.time and np.array_equal(one.rgb(), many.rgb())


def test_each_iteration_starts_again(encode):
    with open_source(encode("a.mp4", counting(5))) as source:
        assert next(iter(source)).number == 1
        assert [index_of(frame) for frame in source] == list(range(5))


def sound(seconds):
    def add(output):
        stream = output.add_stream("aac", rate=8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), "f"), "fltp", "mono")
        samples.sample_rate, samples.pts = 8000, 0
        return lambda: output.mux(stream.encode(samples) + stream.encode(None))

    return add


def cover_art(output):
    stream = output.add_stream("mjpeg", width=320, height=320, pix_fmt="yuvj420p")
    stream.disposition = av.stream.Disposition.attached_pic
    picture = av.VideoFrame.from_ndarray(np.zeros((320, 320, 3), np.uint8), "rgb24")
    return lambda: output.mux(stream.encode(picture) + stream.encode(None))


@pytest.mark.parametrize(
    ("name", "other"),
    [("a.mp4", sound(3)), ("a.mkv", sound(3)), ("a.ts", sound(3)), ("a.mp4", cover_art)],
)
def test_other_streams_before_the_video(encode, name, other):
    source, frames = read(encode(name, counting(5), before=other))
    assert [index_of(frame) for frame in frames] == list(range(5))
    assert (source.size, source.problems) == ((96, 64), [])


@pytest.mark.parametrize(
    "name",
    [
        "CLIP.MP4",
        "вход 門.mp4",
        "12:30:00.mp4",
        "pipe:0",
        "100%d.mp4",
        "a.dat",
        "\udce9t\udce9.mp4",
    ],
)
def test_any_name_is_a_file_name(encode, tmp_path, monkeypatch, name):
    encode("clip.mp4", counting(3)).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(read(name)[1]) == 3


def test_title_in_another_encoding(encode):
    path = encode("a.avi", counting(3), prepare=lambda s: s.container.metadata.update(title="Cafe"))
    path.write_bytes(path.read_bytes().replace(b"Cafe", b"Caf\xe9"))
    assert len(read(path)[1]) == 3


DAMAGEABLE = [
    ("a.mp4", "libx264"),
    ("a.mp4", "libx265"),
    ("a.mkv", "libx264"),
    ("a.mkv", "libx265"),
    ("a.avi", "mpeg4"),
    ("a.ts", "libx264"),
    ("a.h264", "libx264"),
]


@pytest.fixture
def recording(encode):
    def make(name, codec):
        muxing = {"movflags": "faststart"} if name.endswith("mp4") else {}
        return encode(name, panning(100), codec, gop_size=10, muxing=muxing)

    return make


@pytest.mark.parametrize(("name", "codec"), DAMAGEABLE)
def test_truncated_file_gives_its_start_and_says_so(recording, name, codec):
    path = recording(name, codec)
    os.truncate(path, path.stat().st_size * 6 // 10)
    source, frames = read(path)
    assert 35 < len(frames) < 75
    assert source.problems and all(name in problem for problem in source.problems)


@pytest.mark.parametrize(("name", "codec"), DAMAGEABLE)
def test_reading_carries_on_past_damage(recording, name, codec):
    path = recording(name, codec)
    last = read(path)[1][-1]
    content = bytearray(path.read_bytes())
    length = len(content) // 10
    content[4 * length : 5 * length] = np.random.default_rng(1).bytes(length)
    path.write_bytes(content)
    source, frames = read(path)
    assert len(frames) > 60
    assert np.array_equal(frames[-1].rgb(), last.rgb())
    assert np.all(np.diff([frame.time for frame in frames]) > 0)
    assert "damaged" in source.problems[0]


def test_recording_that_starts_between_key_frames(recording):
    path = recording("a.ts", "libx264")
    content = path.read_bytes()
    path.write_bytes(content[len(content) * 43 // 100 :])
    _, frames = read(path)
    assert len(frames) >= 45 and frames[0].time == 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", b"Some words.\n" * 500, "not a video"),
        ("notes.mp4", b"Some words.\n" * 500, "not a video"),
        ("notes.h264", b"Some words.\n" * 500, "notes.h264"),
        ("noise.avi", np.random.default_rng(0).bytes(50_000), "not a video"),
        ("nothing.mp4", b"", "empty"),
        ("photo.JPG", b"\xff\xd8", "one image"),
        ("list.txt", b"ffconcat version 1.0\nfile real.ts\n", "not a video"),
        ("list.mp4", b"ffconcat version 1.0\nfile real.ts\n", "not a video"),
        (
            "list.m3u8",
            b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
            "not a video",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_video_is_refused(encode, tmp_path, name, content, message):
    encode("real.ts", counting(20))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        open_source(tmp_path / name)


@pytest.mark.parametrize("streams", [[sound(1)], [sound(1), cover_art]])
def test_sound_is_not_video(tmp_path, streams):
    with av.open(tmp_path / "song.mp4", "w") as output:
        for write in [add(output) for add in streams]:
            write()
    with pytest.raises(ValueError, match="no video"):
        open_source(tmp_path / "song.mp4")


def test_mp4_without_its_index(encode):
    path = encode("cut.mp4", panning(20))
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(ValueError, match="cut off"):
        open_source(path)


def test_missing_paths_and_pipes(tmp_path):
    for missing in (tmp_path / "gone.mp4", ""):
        with pytest.raises(FileNotFoundError, match="does not exist"):
            open_source(missing)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="pipe"):
        open_source(tmp_path / "pipe")


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf")])
def test_impossible_fps(tmp_path, fps):
    with pytest.raises(ValueError, match="frame rate"):
        open_source(tmp_path, fps=fps)


def test_frames_above_the_pixel_limit(encode, tmp_path):
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W12000 H9000 F25:1 C420\nFRAME\n" + bytes(99))
    jpegs = encode("huge.mjpeg", counting(2), "mjpeg", pix_fmt="yuvj420p")
    sides = struct.pack(">HH", 64, 96), struct.pack(">HH", 9000, 12000)
    jpegs.write_bytes(jpegs.read_bytes().replace(*sides))
    stretched = tmp_path / "stretched.y4m"
    stretched.write_bytes(b"YUV4MPEG2 W96 H64 F25:1 A20000:1 Cmono\nFRAME\n" + bytes(96 * 64))
    for path in (tmp_path / "huge.y4m", jpegs, stretched):
        with pytest.raises(ValueError, match="8192×8192"):
            open_source(path)


def test_a_bare_streams_length_is_not_guessed_from_its_bit_rate(tmp_path):
    with av.open(tmp_path / "bare.mpg", "w", format="mpeg1video") as container:
        rates = {"maxrate": "100M", "minrate": "0", "bufsize": "8M"}
        stream = container.add_stream("mpeg1video", 25, rates, width=64, height=48)
        for frame in [*(av.VideoFrame(64, 48) for _ in range(500)), None]:
            container.mux(stream.encode(frame))
    with open_source(tmp_path / "bare.mpg") as source:
        assert source.frame_count is None
        assert len(list(source)) == 500


def test_a_video_in_someone_elses_folder_is_not_taken_for_a_missing_one(tmp_path, locked_out):
    (tmp_path / "gate.mp4").touch()
    with locked_out(tmp_path), pytest.raises(PermissionError, match="who owns its folder"):
        open_source(tmp_path / "gate.mp4")
