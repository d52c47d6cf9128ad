"""What every feature shares: settings, input checks, resizing, strips and threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Self

import numpy as np
from PIL import Image

from reid.estimator import Estimator

type Images = Sequence[np.ndarray] | np.ndarray

HEIGHT = 128
WIDTHS = range(24, 257)
LOWEST_STRIP = 5  # rows; the widest texture neighbourhood must fit
IMAGES_PER_TASK = 8


class Feature(Estimator):
    """Describes each RGB image by one vector.

    A subclass implements `describe`. Images are described one at a time, so a vector depends
    on neither the batch nor the threads, and a thread holds the workings of one image only.

    Parameters
    ----------
    strips : the number of full-width horizontal strips, each described on its own.
    overlap : whether neighbouring strips share half their rows.
    width : images are resized to 128 rows and this many columns.
    n_jobs : threads; None or -1 for all usable cores.

    >>> class MeanColour(Feature):
    ...     def describe(self, image):
    ...         return image.mean(axis=(0, 1))
    >>> MeanColour().transform([np.full((5, 2, 3), 7, np.uint8)])
    array([[7., 7., 7.]], dtype=float32)
    """

    non_negative = False  # no entry is below zero, so the χ² kernels apply
    needs_fit = False  # `transform` depends on training images
    learns_from_pool = False  # the benchmark's `pool` adds other datasets' people to those

    def __init__(
        self, strips: int = 6, overlap: bool = False, width: int = 48, n_jobs: int | None = None
    ) -> None:
        self.strips = strips
        self.overlap = overlap
        self.width = width
        self.n_jobs = n_jobs

    @property
    def centred_blocks(self) -> tuple[int, ...]:
        """Lengths of the blocks that a matcher centres on training data and scales to length 1."""
        return ()

    def describe(self, image: np.ndarray) -> np.ndarray:
        """The vector of one uint8 image of shape (128, width, 3)."""
        raise NotImplementedError

    def fit(self, images: Images, y: object = None) -> Self:
        """Learn from training images; most features have nothing to learn."""
        self._check_settings()
        return self

    def transform(self, images: Images) -> np.ndarray:
        """Describe n RGB uint8 images of shape (height, width, 3): an (n, d) float32 array."""
        self._check_settings()
        count = len(images)
        first = self._resized(images, 0) if count else np.zeros((HEIGHT, self.width, 3), np.uint8)
        vector = self.describe(first)
        vectors = np.empty((count, vector.size), np.float32)
        vectors[:1] = vector

        def describe_from(start: int) -> None:
            for index in range(start, min(start + IMAGES_PER_TASK, count)):
                vectors[index] = self.describe(self._resized(images, index))

        self._in_threads(describe_from, range(1, count, IMAGES_PER_TASK))
        return vectors

    def fit_transform(self, images: Images, y: object = None) -> np.ndarray:
        return self.fit(images, y).transform(images)

    def portable(self) -> Self:
        """The same feature, holding whatever it reads from files, for a matcher to save."""
        return self

    def _in_threads[T](self, work: Callable[[int], T], tasks: range) -> list[T]:
        if len(tasks) < 2 or self.n_jobs == 1:
            return [work(task) for task in tasks]
        from joblib import cpu_count  # slow to import, but it knows a container's quota

        with ThreadPoolExecutor(cpu_count() if self.n_jobs in (None, -1) else self.n_jobs) as pool:
            return list(pool.map(work, tasks))

    def _resized(self, images: Images, index: int) -> np.ndarray:
        return resized(image_at(images, index), (HEIGHT, self.width))

    def _strip_rows(self, spread: bool) -> np.ndarray:
        """The first row and the end row of each strip, shape (strips, 2).

        Rows left over by the division fall between the strips if `spread`, else at the bottom.
        """
        steps = self.strips + 1 if self.overlap else self.strips
        index = np.arange(self.strips)
        tops = index * HEIGHT // steps if spread else index * (HEIGHT // steps)
        return np.column_stack([tops, tops + HEIGHT * (2 if self.overlap else 1) // steps])

    def _check_settings(self) -> None:
        most = 2 * HEIGHT // LOWEST_STRIP - 1 if self.overlap else HEIGHT // LOWEST_STRIP
        check_range("strips", self.strips, range(1, most + 1))
        check_range("width", self.width, WIDTHS)
        self._check_jobs()

    def _check_jobs(self) -> None:
        jobs = self.n_jobs
        if jobs not in (None, -1) and not (isinstance(jobs, Integral) and jobs > 0):
            raise ValueError(
                f"n_jobs={jobs!r} is not possible; give a number of threads, or None for all cores."
            )


def image_at(images: Images, index: int) -> np.ndarray:
    """The image at this position, known to be an RGB uint8 array."""
    given = getattr(images, "iloc", images)[index]  # a pandas column is otherwise indexed by label
    # Pillow would clip its 16-bit, 32-bit and floating-point modes, so those are refused below.
    if isinstance(given, Image.Image) and not given.mode.startswith(("I", "F")):
        given = given.convert("RGB")
    image = np.asarray(given)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ValueError(
            f"Image {index} is {image.dtype} of shape {image.shape}; give a sequence of "
            "RGB uint8 arrays of shape (height, width, 3), each at least 1×1."
        )
    return image


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A new array of that height and width, by antialiased bicubic interpolation."""
    if image.shape[:2] == size:
        return np.array(image, order="C")  # one array type, so kernels compile once
    return np.array(Image.fromarray(image).resize(size[::-1], Image.Resampling.BICUBIC))


def resized_batch(images: Images, rows: range, size: tuple[int, int]) -> np.ndarray:
    """Some of the images as one (n, height, width, 3) array."""
    batch = np.empty((len(rows), *size, 3), np.uint8)
    for place, row in enumerate(rows):
        batch[place] = resized(image_at(images, row), size)
    return batch


def check_range(name: str, value: object, allowed: range) -> None:
    if not isinstance(value, Integral) or value not in allowed:
        raise ValueError(
            f"{name}={value!r} is not possible; "
            f"give a whole number from {allowed[0]} to {allowed[-1]}."
        )
