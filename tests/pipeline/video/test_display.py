from fractions import Fraction

import av
import numpy as np
import pytest

from pipeline.video import open_source

BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)


def first_frame(path):
    with open_source(path) as source:
        frame = next(iter(source))
        assert frame.size == source.size
    return frame


def to_yuv(signal, weights, full_range=False):
    """A 4:2:0 frame from RGB in 0..1, by the textbook formulas."""
    red, blue = weights
    luma = signal @ [red, 1 - red - blue, blue]
    chroma = (signal[::2, ::2, [2, 0]] - luma[::2, ::2, None]) / [2 - 2 * blue, 2 - 2 * red]
    luma = 255 * luma if full_range else 16 + 219 * luma
    chroma = 128 + (255 if full_range else 224) * chroma
    planes = np.concatenate([luma.ravel(), chroma[..., 0].ravel(), chroma[..., 1].ravel()])
    planes = planes.round().astype(np.uint8).reshape(-1, luma.shape[1])
    return av.VideoFrame.from_ndarray(planes, "yuv420p")


def labelled(frame, **labels):
    for key, value in labels.items():
        setattr(frame, key, value)
    return frame


@pytest.mark.parametrize("name", ["phone.mp4", "phone.mkv"])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirroring(encode, card, assert_looks_like, turns, mirrored, name):
    path = encode(
        name, [card()] * 2, prepare=lambda stream: stream.set_display_rotation(90 * turns, mirrored)
    )
    expected = np.rot90(card(), turns)[:, :: -1 if mirrored else 1]
    frame = first_frame(path)
    assert_looks_like(frame.rgb(), expected)
    assert_looks_like(frame.rgb((frame.size[0] // 4, frame.size[1] // 2)), expected[::2, ::4])
    assert_looks_like(frame.grey(), 16 + expected @ [0.257, 0.504, 0.098])


def test_portrait_matrix_of_a_phone_turns_clockwise(encode, card, assert_looks_like):
    matrix = [0, 1 << 16, 0, -(1 << 16), 0, 0, 64 << 16, 0, 1 << 30]
    path = encode("IMG.MOV", [card()] * 2, prepare=lambda stream: stream.set_display_matrix(matrix))
    assert_looks_like(first_frame(path).rgb(), np.rot90(card(), -1))


@pytest.mark.parametrize("name", ["wide.mp4", "wide.mkv", "wide.ts", "wide.h264"])
def test_wide_pixels_are_made_square(encode, card, assert_looks_like, name):
    path = encode(name, [card(48, 64)] * 9, sample_aspect_ratio=Fraction(2))
    assert_looks_like(first_frame(path).rgb(), card(96, 64))


def test_pixels_are_made_square_before_turning(encode, card, assert_looks_like):
    path = encode(
        "both.mp4",
        [card(48, 64)] * 2,
        sample_aspect_ratio=Fraction(2),
        prepare=lambda stream: stream.set_display_rotation(90),
    )
    assert_looks_like(first_frame(path).rgb(), np.rot90(card(96, 64)))


@pytest.mark.parametrize("size", [(97, 65), (98, 66), (33, 64)])
@pytest.mark.parametrize(
    "pix_fmt", ["yuv420p", "yuv422p", "yuv444p", "yuv411p", "yuv420p10le", "yuv444p16le", "bgr0"]
)
def test_odd_sizes_in_every_layout(encode, card, assert_looks_like, pix_fmt, size):
    frame = first_frame(encode("odd.mkv", [card(*size)] * 2, "ffv1", pix_fmt=pix_fmt))
    assert_looks_like(frame.rgb(), card(*size))
    np.testing.assert_allclose(frame.rgb()[-1, -1].astype(int), card()[-1, -1], atol=6)
    assert_looks_like(frame.grey(), card(*size) @ [0.299, 0.587, 0.114], tolerance=12)


@pytest.mark.parametrize("pix_fmt", ["bgr24", "yuyv422", "nv12"])
def test_uncompressed_avi(encode, card, assert_looks_like, pix_fmt):
    frame = first_frame(encode("raw.avi", [card()] * 2, "rawvideo", pix_fmt=pix_fmt))
    assert_looks_like(frame.rgb(), card())
    assert_looks_like(frame.grey(), card() @ [0.299, 0.587, 0.114], tolerance=12)


@pytest.mark.parametrize("pix_fmt", ["gray", "gray16le"])
def test_grey_video(encode, card, assert_looks_like, pix_fmt):
    grey = card()[..., 0].copy()
    frames = [labelled(av.VideoFrame.from_ndarray(grey, "gray"), color_range=2)] * 2
    frame = first_frame(encode("night.mkv", frames, "ffv1", pix_fmt=pix_fmt, color_range=2))
    assert_looks_like(frame.rgb(), np.dstack([grey] * 3), tolerance=1)
    assert_looks_like(frame.grey(), grey, tolerance=1)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(
    ("weights", "label", "size"),
    [
        (BT601, 6, (96, 64)),
        (BT709, 1, (96, 64)),
        (BT2020, 9, (96, 64)),
        (BT601, 6, (1280, 64)),
        (BT601, 2, (96, 64)),
        (BT601, 8, (96, 64)),
        (BT709, 2, (1280, 64)),
    ],
)
def test_colour_matrix_and_range(encode, card, assert_looks_like, weights, label, size, full_range):
    labels = {"colorspace": label, "color_range": 2 if full_range else 1}
    frames = [labelled(to_yuv(card(*size) / 255, weights, full_range), **labels)] * 2
    frame = first_frame(encode("colour.mp4", frames, options={"qp": "0"}, **labels))
    assert_looks_like(frame.rgb(), card(*size), tolerance=3)


def test_motion_jpeg_is_full_range(encode, card, assert_looks_like):
    path = encode("webcam.avi", [card()] * 2, "mjpeg", pix_fmt="yuvj422p")
    assert_looks_like(first_frame(path).rgb(), card(), tolerance=4)


def perceptual_quantiser(luminance):
    power = (luminance / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hybrid_log_gamma(luminance):
    brightness = luminance @ [0.2627, 0.6780, 0.0593] / 1000
    scene = luminance / 1000 / brightness[..., None] ** (0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


@pytest.mark.parametrize(("curve", "label"), [(perceptual_quantiser, 16), (hybrid_log_gamma, 18)])
def test_high_dynamic_range_gives_the_ordinary_colours(
    encode, card, assert_looks_like, curve, label
):
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    luminance = 203 * (card() / 255) ** 2.4 @ np.transpose(to_bt2020)
    labels = {"colorspace": 9, "color_primaries": 9, "color_trc": label, "color_range": 1}
    frames = [labelled(to_yuv(curve(luminance), BT2020), **labels)] * 2
    frame = first_frame(encode("hdr.mov", frames, "libx265", pix_fmt="yuv420p10le", **labels))
    assert_looks_like(frame.rgb(), card(), tolerance=12)
    assert frame.grey().shape == (64, 96)


def test_interlaced_motion_leaves_no_comb(encode):
    picture = np.full((64, 96, 3), 30, np.uint8)
    picture[0::2, 16:32] = picture[1::2, 64:80] = 220
    path = encode("tape.ts", [picture] * 9, options={"x264-params": "tff=1", "qp": "5"})
    frame = first_frame(path)
    for pixels in (frame.grey(), frame.rgb()[..., 1]):
        assert pixels[:, 20:28].min() > 190
        assert pixels[:, 68:76].max() < 60


@pytest.mark.parametrize("suffix", ["ts", "h264"])
def test_frames_keep_their_size_when_the_resolution_changes(
    encode, card, assert_looks_like, suffix
):
    path = encode(f"first.{suffix}", [card(96, 64)] * 5)
    second = encode(f"second.{suffix}", [card(192, 128)[::-1]] * 5)
    path.write_bytes(path.read_bytes() + second.read_bytes())
    with open_source(path) as source:
        frames = list(source)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 25)
    assert_looks_like(frames[0].rgb(), card())
    assert_looks_like(frames[-1].rgb(), card()[::-1])
    assert frames[-1].grey().shape == (64, 96)


@pytest.mark.parametrize(("codec", "pix_fmt"), [("libx264", "yuv420p"), ("png", "rgb24")])
def test_drawing_on_a_frame_spoils_no_other(encode, card, assert_looks_like, codec, pix_fmt):
    with open_source(encode("still.mov", [card(128, 64)] * 12, codec, pix_fmt=pix_fmt)) as source:
        for frame in source:
            assert_looks_like(frame.rgb(), card(128, 64))
            frame.rgb()[:] = 0
            assert frame.grey().min() > 40
            frame.grey()[:] = 0
