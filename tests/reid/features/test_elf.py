import numpy as np
from scipy import signal, stats

from reid.features import build_feature

SCHMID = [(2, 1), (4, 1), (4, 2), (6, 1), (6, 2), (6, 3), (8, 1), (8, 2), (8, 3)]
SCHMID += [(10, 1), (10, 2), (10, 3), (10, 4)]


def filters():
    radius = np.hypot(*np.mgrid[-24:25, -24:25])
    for sigma, tau in SCHMID:
        kernel = np.cos(np.pi * tau * radius / sigma) * np.exp(-(radius**2) / (2 * sigma**2))
        yield (kernel - kernel.mean()) / abs(kernel - kernel.mean()).sum()
    for sigma, wavelength, gamma, long, short in [
        (2**0.5, 4, 0.3, 15, 5),
        (2**0.5, 8, 0.3, 15, 5),
        (1, 4, 0.4, 8, 3),
    ]:
        w, u = np.mgrid[-long : long + 1, -short : short + 1]
        kernel = np.exp(-(u**2 + gamma**2 * w**2) / (2 * sigma**2)) * np.cos(
            2 * np.pi * u / wavelength
        )
        yield from (kernel, np.rot90(kernel))


def test_elf_agrees_with_direct_convolution(person, plain):
    image = person(0)
    responses = [signal.convolve2d(plain.grey(image), kernel, "same") for kernel in filters()]
    channels = [(stats.zscore(response, None, ddof=1) + 5) / 10 for response in responses]
    channels += [(stats.zscore(image[..., c] / 255, None, ddof=1) + 2) / 4 for c in range(3)]
    others = np.dstack([plain.hsv(image), plain.ycbcr(image)[..., 1:] / 255])
    channels += list(others.transpose(2, 0, 1))
    bins = np.floor(15 * np.array(channels) + 0.5 + 1e-9).clip(0, 15).astype(int)
    expected = [
        [np.bincount(channel[top : top + 21].ravel(), minlength=16) for channel in bins]
        for top in range(0, 106, 21)
    ]
    counts = build_feature("elf").transform([image]).reshape(6, 27, 16) * 21 * 48
    assert abs(counts - expected).sum() < 5  # float32 may move a pixel or two over a bin's edge


def test_a_channel_without_variance_sits_in_the_middle_bin():
    histograms = build_feature("elf").transform([np.zeros((1, 1, 3), np.uint8)]).reshape(6, 27, 16)
    assert (histograms[:, :22, 8] == 1).all()
