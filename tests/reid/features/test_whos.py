import numpy as np
import pytest

from reid.features import build_feature


def unit(vector):
    return vector / np.linalg.norm(vector)


def colour_histograms(image, plain):
    height, width, _ = image.shape
    y, x = np.indices((height, width)) + 1
    weights = np.exp(-(((x - width / 2) / (width / 4)) ** 2) - ((y - 64) / 32) ** 2)
    cuts = [-np.inf, -55, 0, 55, np.inf]
    spaces = [
        (image, [np.linspace(0, 256, 5)] * 3),
        (plain.hsv(image)[..., :2], [np.linspace(0, 1.01, 9)] * 2),
        (plain.lab(image, gamma=False), [np.linspace(0, 101, 5), cuts, cuts]),
    ]
    for top in (0, 21, 42, 64, 85, 106):
        rows = slice(top, top + 21)
        for values, edges in spaces:
            counts, _ = np.histogramdd(
                np.vstack(values[rows]), edges, weights=weights[rows].ravel()
            )
            yield unit(counts.ravel())


def in_cells(votes, cell, rows, columns):
    """Pool (height, width, bins) votes with a triangle round each cell's centre."""
    down, across = (
        np.maximum(0, 1 - abs((np.arange(size) + 0.5) / cell - np.arange(count)[:, None] - 0.5))
        for size, count in zip(votes.shape, (rows, columns), strict=False)
    )
    return np.einsum("ry,cx,yxb->rcb", down, across, votes, optimize=True)


def hog(crop, columns):
    padded = np.pad(crop.astype(float), ((1, 1), (1, 1), (0, 0)))
    slopes = padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    strongest = (slopes.real**2 + slopes.imag**2).argmax(axis=-1)
    slope = np.take_along_axis(slopes, strongest[..., None], axis=-1)
    gaps = abs((np.angle(slope, deg=True) - [22.5, 67.5, 112.5, 157.5] + 90) % 180 - 90)
    cells = in_cells(abs(slope) * np.maximum(0, 1 - gaps / 45), 8, 14, columns)
    for row, column in np.ndindex(13, columns - 1):
        yield unit(np.minimum(unit(cells[row : row + 2, column : column + 2].ravel()), 0.25))


def lbp(grey, columns):
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    votes, bins = np.zeros((*grey.shape, 58)), {}
    for y in range(1, grey.shape[0] - 1):
        for x in range(1, grey.shape[1] - 1):
            bits = tuple(grey[y + dy, x + dx] > grey[y, x] for dy, dx in ring)
            changes = sum(bits[i] != bits[i - 1] for i in range(8))
            kind = {0: "flat", 2: bits}.get(changes, "mixed")
            votes[y, x, bins.setdefault(kind, len(bins))] = 1
    cells = in_cells(votes, 16, 7, columns)
    return np.sqrt(cells / cells.sum(axis=-1, keepdims=True)).reshape(-1, 58)


@pytest.mark.parametrize(("width", "hog_columns", "lbp_columns"), [(48, 5, 2), (64, 6, 3)])
def test_whos_agrees_with_plain_histograms(width, hog_columns, lbp_columns, person, plain):
    image = person(0, width=width)
    crop = image[8:120, width // 8 - 1 : width - width // 8]
    ordered = np.concatenate([*colour_histograms(image, plain), *hog(crop, hog_columns)])
    squared = build_feature("whos", width=width).transform([image])[0] ** 2
    np.testing.assert_allclose(squared[: len(ordered)], ordered, atol=1e-5)
    patterns = lbp(np.round(255 * plain.grey(crop)), lbp_columns)  # its bins have another order
    actual = squared[len(ordered) :].reshape(-1, 58)
    np.testing.assert_allclose(np.sort(actual), np.sort(patterns), atol=1e-5)


def test_the_authors_settings_give_their_length(person):
    whos = build_feature("whos", strips=15, overlap=True, width=64)
    assert whos.transform([person(0)]).shape == (1, 5138)
