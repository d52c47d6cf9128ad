import os
from itertools import accumulate, cycle, islice

import numpy as np
import pytest

from pipeline import Recording
from pipeline.video import decoding
from pipeline.video.start_time import start_time

FRAMES = 150
UNEVEN = list(accumulate(islice(cycle([40, 40, 120, 20, 500]), FRAMES - 1), initial=0))
NOON = 1704110400.0  # 2024-01-01 12:00 UTC


def pictures():
    return [
        np.roll(np.tri(48, 64, dtype=np.uint8) * 255, n, 1)[..., None].repeat(3, 2)
        for n in range(FRAMES)
    ]


def read(recording, after_frame=0):
    with recording.open(after_frame) as source:
        frames = [(frame.number, frame.time, frame.grey().tobytes()) for frame in source]
        assert source.problems == []
    return frames


@pytest.fixture
def decoded_packets(monkeypatch):
    packets, decode = [], decoding.Decoder._decode
    monkeypatch.setattr(
        decoding.Decoder, "_decode", lambda self, one: packets.append(1) or decode(self, one)
    )
    return packets


@pytest.mark.parametrize(
    ("name", "codec", "settings", "seeks"),
    [
        ("a.mp4", "libx264", {"max_b_frames": 3}, True),
        ("open.mp4", "libx264", {"options": {"x264-params": "open-gop=1:b-adapt=0"}}, True),
        ("uneven.mp4", "libx264", {"milliseconds": UNEVEN}, True),
        ("uneven.mkv", "libx264", {"milliseconds": UNEVEN}, True),
        ("a.mkv", "libx265", {}, True),
        ("a.ts", "libx264", {}, True),
        ("mpeg2.ts", "mpeg2video", {"max_b_frames": 2}, True),
        ("a.avi", "mpeg4", {}, True),
        ("b.avi", "mpeg4", {"max_b_frames": 2}, False),
        ("h264.avi", "libx264", {}, False),
        ("a.mpg", "mpeg2video", {"max_b_frames": 2}, False),
        ("a.h264", "libx264", {}, False),
    ],
)
def test_seeking_gives_the_frames_of_a_full_decode(
    encode, decoded_packets, name, codec, settings, seeks
):
    path = str(encode(name, pictures(), codec, gop_size=12, **settings))
    whole = read(Recording("gate", path))
    assert len(whole) == FRAMES
    for after in (1, 11, 12, 13, 23, 24, 70, 149, 150, 400):
        assert read(Recording("gate", path), after) == whole[after:]
    since, until = whole[120][1], whole[130][1]
    clip = Recording("gate", path, offset=since, duration=until - since)
    decoded_packets.clear()
    assert read(clip) == whole[120:130]
    assert len(decoded_packets) < 60 or not seeks
    assert read(clip, after_frame=125) == whole[125:130]


def test_a_clip_follows_a_rate_that_is_given(encode):
    path = str(encode("a.mp4", pictures(), gop_size=12))
    frames = read(Recording("gate", path, fps=10, offset=7, duration=1))
    assert frames == read(Recording("gate", path, fps=10))[70:80]


def test_a_clip_of_a_folder(tmp_path):
    import cv2

    for number, picture in enumerate(pictures()[:20]):
        cv2.imwrite(tmp_path / f"{number}.png", picture)
    whole = read(Recording("gate", str(tmp_path), fps=5))
    assert read(Recording("gate", str(tmp_path), fps=5, offset=1, duration=2), 7) == whole[7:15]


@pytest.mark.parametrize(
    ("tags", "modified", "expected"),
    [
        ({}, NOON + 600, NOON),
        ({"encoder": "Lavf61.1.100"}, NOON + 9e5, NOON),
        ({"encoder": "HandBrake 1.9.2"}, NOON + 9e5, None),
        ({"ENCODER": "libebml v1.4.4 + libmatroska v1.7.1"}, NOON + 9e5, None),
        ({}, NOON + 20, None),  # ten minutes, written in twenty seconds
        ({"com.android.version": "14"}, NOON, NOON - 600),
        ({"com.apple.quicktime.creationdate": "2024-01-01T12:00:00+0100"}, NOON, NOON - 3600),
        ({"creation_time": "1970-01-01T00:00:00.000000Z"}, NOON, None),
        ({"creation_time": "2090-01-01T00:00:00Z"}, NOON, None),
        ({"creation_time": "yesterday"}, NOON, None),
    ],
)
def test_only_a_time_of_filming_is_believed(tags, modified, expected):
    tags = {"creation_time": "2024-01-01T12:00:00.000000Z"} | tags
    assert start_time(tags, 600, modified) == expected


def test_a_recording_reads_its_start_unless_it_is_given(encode):
    def stamp(output):
        output.metadata["creation_time"] = "2024-01-01T12:00:00Z"

    path = encode("a.mp4", pictures(), before=stamp)
    assert Recording("gate", str(path)).start_time() == NOON
    assert Recording("gate", str(path), started_at=5.0).start_time() == 5
    os.utime(path, (NOON + 1, NOON + 1))
    assert Recording("gate", str(path)).start_time() is None
