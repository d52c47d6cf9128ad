from fractions import Fraction

import av
import numpy as np
import pytest

# Top left, top right, bottom left, bottom right: every turn and mirror gives another order.
QUARTERS = np.array([[(200, 40, 40), (40, 180, 60)], [(40, 60, 200), (210, 200, 60)]], np.uint8)


@pytest.fixture
def card():
    """Makes a picture of four coloured quarters."""

    def make(width=96, height=64):
        return QUARTERS[np.arange(height) * 2 // height][:, np.arange(width) * 2 // width].copy()

    return make


@pytest.fixture
def assert_looks_like():
    """Compares two pictures at the centres of their quarters."""

    def compare(actual, expected, tolerance=6):
        assert actual.shape == expected.shape
        assert actual.dtype == np.uint8 and actual.flags.c_contiguous
        centres = np.ix_(*([side // 4, 3 * side // 4] for side in actual.shape[:2]))
        np.testing.assert_allclose(actual[centres].astype(int), expected[centres], atol=tolerance)

    return compare


@pytest.fixture
def encode(tmp_path):
    """Writes RGB arrays or PyAV frames with PyAV alone. Other keywords are set on the encoder."""

    def write(
        name,
        pictures,
        codec="libx264",
        *,
        rate=25,
        pix_fmt="yuv420p",
        milliseconds=None,
        container=None,
        muxing=None,
        before=None,
        prepare=None,
        **settings,
    ):
        path = tmp_path / name
        frames = [
            av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            if isinstance(picture, np.ndarray)
            else picture
            for picture in pictures
        ]
        with av.open(path, "w", container, container_options=muxing or {}) as output:
            write_other_stream = before(output) if before else None
            stream = output.add_stream(codec, rate=rate)
            encoder = stream.codec_context
            encoder.width, encoder.height = frames[0].width, frames[0].height
            encoder.pix_fmt, encoder.thread_count = pix_fmt, 1
            if codec == "libx265":
                encoder.options = {"x265-params": "log-level=none:pools=none"}
            if milliseconds:
                encoder.time_base = Fraction(1, 1000)
            for key, value in settings.items():
                setattr(encoder, key, value)
            if prepare:
                prepare(stream)
            if write_other_stream:
                write_other_stream()
            for index, frame in enumerate(frames):
                frame.pts = milliseconds[index] if milliseconds else index
                frame.time_base = Fraction(1, 1000) if milliseconds else 1 / Fraction(rate)
                output.mux(stream.encode(frame))
            output.mux(stream.encode(None))
        return path

    return write
