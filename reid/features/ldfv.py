"""LDFV: local descriptors encoded by Fisher vectors (Ma, Su and Jurie, ECCV workshops 2012).

A pixel is described by its position and by H, S and V with their derivatives. Each strip has a
Gaussian mixture of such pixels, and an image is described by how its pixels depart from it.
"""

from typing import Self

import cv2
import numpy as np

from reid.features import colour
from reid.features.base import HEIGHT, Feature, Images
from reid.features.histograms import signed_root, unit_length
from reid.features.mixture import Mixture, fisher_vector, fit_mixture

COMPONENTS = 16
DIMENSIONS = 17
TRAINING_PIXELS = 100_000  # at most, for each strip


class LDFV(Feature):
    """Fisher vectors of pixels: 544 values a strip, 3,264 at the default settings.

    It must be fitted. Beyond the settings of `Feature`, `random_state` seeds the choice of
    training pixels and of the first means.

    Attributes
    ----------
    weights_ : (strips, 16); means_ and variances_ : (strips, 16, 17). The mixtures.

    >>> images = np.random.default_rng(0).integers(0, 256, (4, 90, 30, 3), np.uint8)
    >>> LDFV().fit(images[:3]).transform(images[3:]).shape
    (1, 3264)
    """

    needs_fit = True

    def __init__(
        self,
        strips: int = 6,
        overlap: bool = False,
        width: int = 48,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(strips, overlap, width, n_jobs)
        self.random_state = random_state

    def fit(self, images: Images, y: object = None) -> Self:
        """Fit each strip's mixture to pixels drawn from these images."""
        self._check_settings()
        if not len(images):
            raise ValueError("LDFV was given 0 training images; give at least one.")
        generator = np.random.default_rng(self.random_state)
        pixels, generators = self._draw_pixels(images, generator), generator.spawn(self.strips)
        mixtures = self._in_threads(
            lambda strip: fit_mixture(pixels[strip], COMPONENTS, generators[strip]),
            range(self.strips),
        )
        self.weights_, self.means_, self.variances_ = map(np.stack, zip(*mixtures, strict=True))
        return self

    def describe(self, image: np.ndarray) -> np.ndarray:
        if len(getattr(self, "weights_", ())) != self.strips:
            raise ValueError(
                f"This LDFV is not fitted for {self.strips} strips; call fit(images) first."
            )
        mixtures = map(Mixture, self.weights_, self.means_, self.variances_, strict=True)
        vectors = np.stack([*map(fisher_vector, self._strip_pixels(image), mixtures, strict=True)])
        return unit_length(signed_root(vectors.reshape(self.strips, -1))).ravel()

    def _draw_pixels(self, images: Images, generator: np.random.Generator) -> np.ndarray:
        """Shape (strips, 17, count), drawn without replacement and without holding the rest."""
        area = self._strip_rows(spread=False)[0, 1] * self.width
        count = min(len(images) * area, TRAINING_PIXELS)
        drawn = np.sort(generator.choice(len(images) * area, count, replace=False))
        owners, starts = np.unique(drawn // area, return_index=True)
        ends = [*starts[1:], count]
        pixels = np.empty((self.strips, DIMENSIONS, count), np.float32)

        def copy_from(owner: int) -> None:
            share = slice(starts[owner], ends[owner])
            strips = self._strip_pixels(self._resized(images, int(owners[owner])))
            pixels[..., share] = [strip[:, drawn[share] % area] for strip in strips]

        self._in_threads(copy_from, range(len(owners)))
        return pixels

    def _strip_pixels(self, image: np.ndarray) -> list[np.ndarray]:
        """For each strip, its pixels' descriptors as (17, count)."""
        planes = np.empty((DIMENSIONS, HEIGHT, self.width), np.float32)
        planes[0] = np.arange(1, HEIGHT + 1)[:, None] / HEIGHT
        planes[1] = np.arange(1, self.width + 1) / self.width
        planes[2::5] = colour.hsv(image)
        for value, dx, dy, dxx, dyy in planes[2:].reshape(3, 5, HEIGHT, self.width):
            for source, target, order in (
                (value, dx, (1, 0)),
                (value, dy, (0, 1)),
                (dx, dxx, (1, 0)),
                (dy, dyy, (0, 1)),
            ):
                cv2.Sobel(source, -1, *order, dst=target, borderType=cv2.BORDER_REPLICATE)
        rows = self._strip_rows(spread=False)
        return [planes[:, top:end].reshape(DIMENSIONS, -1) for top, end in rows]
