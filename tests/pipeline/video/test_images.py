import numpy as np
import pytest
from PIL import Image

from pipeline.video import read_image

# What a viewer does to the stored pixels, for each EXIF orientation.
ORIENTATIONS = {
    1: lambda stored: stored,
    2: np.fliplr,
    3: lambda stored: np.rot90(stored, 2),
    4: np.flipud,
    5: lambda stored: stored.swapaxes(0, 1),
    6: lambda stored: np.rot90(stored, -1),
    7: lambda stored: np.rot90(stored, 2).swapaxes(0, 1),
    8: np.rot90,
}


@pytest.mark.parametrize("suffix", ["JPG", "png", "tif"])
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_exif_orientation(tmp_path, card, assert_looks_like, orientation, suffix):
    path = tmp_path / f"фото 1:1%.{suffix}"
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(card()).save(path, exif=exif)
    assert_looks_like(read_image(path), ORIENTATIONS[orientation](card()))


@pytest.mark.parametrize(
    ("mode", "suffix"), [("RGBA", "png"), ("P", "png"), ("CMYK", "jpg"), ("RGB", "webp")]
)
def test_colour_layouts(tmp_path, card, assert_looks_like, mode, suffix):
    image = Image.fromarray(card()).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / f"a.{suffix}")
    assert_looks_like(read_image(tmp_path / f"a.{suffix}"), card())


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bit_grey_is_scaled(tmp_path, card, suffix):
    grey = card()[..., 0]
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / f"a.{suffix}")
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), np.dstack([grey] * 3))


def test_sixteen_bit_colour_is_scaled(encode, card, assert_looks_like):
    path = encode("deep.png", [card()], "png", pix_fmt="rgb48be", container="image2pipe")
    assert_looks_like(read_image(path), card(), tolerance=2)


def test_what_is_transparent_stays_hidden(tmp_path):
    Image.new("RGBA", (4, 4), (255, 0, 0, 0)).save(tmp_path / "a.png")
    assert np.all(read_image(tmp_path / "a.png") == 128)


def test_bad_images(tmp_path, card):
    path = tmp_path / "a.png"
    with pytest.raises(FileNotFoundError):
        read_image(path)
    path.write_text("Some words.")
    with pytest.raises(ValueError, match="not an image"):
        read_image(path)
    Image.fromarray(card()).save(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ValueError, match="damaged"):
        read_image(path)


@pytest.mark.parametrize("side", [9000, 60_000])
def test_pixel_limit(tmp_path, side):
    (tmp_path / "huge.ppm").write_bytes(b"P6 %d %d 255\n" % (side, side))
    with pytest.raises(ValueError, match="8192×8192"):
        read_image(tmp_path / "huge.ppm")
