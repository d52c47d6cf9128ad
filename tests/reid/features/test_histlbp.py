import numpy as np
from scipy import ndimage

from reid.features import build_feature


def pattern_shares(grey, points, radius):
    y, x = np.mgrid[radius : len(grey) - radius, radius : grey.shape[1] - radius]
    bits = []
    for angle in np.arange(points) * 2 * np.pi / points:
        places = [y - radius * np.sin(angle), x + radius * np.cos(angle)]
        neighbour = ndimage.map_coordinates(grey, places, order=1, mode="nearest")
        bits.append((neighbour.round(4) >= grey[y, x].round(4)).ravel())
    bits = np.array(bits)
    uniform = (bits != np.roll(bits, 1, axis=0)).sum(axis=0) <= 2
    _, counts = np.unique(np.where(uniform, 2 ** np.arange(points) @ bits, -1), return_counts=True)
    return np.sort(np.pad(counts, (0, points * (points - 1) + 3 - len(counts)))) / y.size


def test_histlbp_agrees_with_plain_counting(person, plain):
    image, k = person(0), np.arange(16)
    channels = np.dstack([image / 255, plain.hsv(image), plain.ycbcr(image)[..., :2]])
    centres = np.array([k / 16 + 1e-5] * 6 + [16 + 13.75 * k, 16 + 14.0625 * k])
    nearest = abs(channels[..., None] - centres).argmin(axis=-1)
    strips = [slice(top, top + 21) for top in (0, 21, 42, 64, 85, 106)]
    colours = np.array([(nearest[rows, ..., None] == k).mean(axis=(0, 1)) for rows in strips])
    small, large = (
        np.array([pattern_shares(plain.grey(image)[rows], *circle) for rows in strips])
        for circle in ((8, 1), (16, 2))
    )
    length = np.linalg.norm(np.hstack([small, large]))

    actual = np.split(build_feature("histlbp").transform([image])[0], [768, 768 + 6 * 59])
    np.testing.assert_allclose(actual[0], colours.ravel() / np.linalg.norm(colours), atol=1e-6)
    np.testing.assert_allclose(np.sort(actual[1].reshape(6, 59)), small / length, atol=1e-6)
    np.testing.assert_allclose(np.sort(actual[2].reshape(6, 243)), large / length, atol=1e-6)


def test_flat_areas_have_one_texture_whatever_their_brightness():
    greys = [np.full((1, 1, 3), level, np.uint8) for level in range(0, 256, 15)]
    textures = build_feature("histlbp").transform(greys)[:, 768:]
    assert (textures == textures[0]).all()
    assert np.count_nonzero(textures[0]) == 12
