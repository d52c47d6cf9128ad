"""The one object that turns crops into distances, in the benchmark and on live cameras alike."""

from collections.abc import Sequence
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from reid import matcher_file
from reid.estimator import Estimator
from reid.features.base import Feature, Images, image_at
from reid.metrics import Metric, Samples
from reid.metrics.labels import check_labels
from reid.metrics.samples import as_samples
from reid.normaliser import Normaliser
from reid.parts import BUILDERS, is_ready, name_of, unfitted
from reid.rankers import Ranker
from reid.rankers.base import checked_sets

type Features = np.ndarray | Samples
type Sets = Sequence[np.ndarray]

IMAGES_PER_BATCH = 512
"""`describe` holds the raw features of this many images at most."""


class Matcher(Estimator):
    """A feature, optional PCA, a metric and a multi-shot ranker. The default needs no training.

    Args:
        feature, metric, ranker: Each a name or an estimator. Fitting works on copies, so the
            estimators that you pass are left as they were.
        pca: The number of principal components to keep before the metric, or None for no PCA.
        random_state: The seed of the parts that are given by name.

    >>> crops = np.random.default_rng(0).integers(0, 256, (3, 96, 32, 3), np.uint8)
    >>> matcher = Matcher()
    >>> vectors = matcher.describe(crops)
    >>> matcher.compare(vectors[2:], vectors).argmin().item()
    2
    """

    def __init__(
        self,
        feature: str | Feature = "lomo",
        metric: str | Metric = "cosine",
        ranker: str | Ranker = "aver",
        pca: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.pca = pca
        self.random_state = random_state
        self.normaliser_: Normaliser | None = None
        self._names: dict[str, str] = {}
        self.feature: Feature = self._part("feature", feature)
        self.metric: Metric = self._part("metric", metric)
        self.ranker: Ranker = self._part("ranker", ranker)

    def replace(self, **settings: Any) -> Self:
        """A matcher with other settings that shares whatever this one has learned and can keep.

        Another ranker needs no new fit, and another metric needs only `fit_metric`.
        """
        return copy(self).set_params(**settings)

    def set_params(self, **settings: Any) -> Self:
        """Change settings, and forget whatever was learned under the old ones."""
        if "feature__n_jobs" in settings and "feature" not in settings:
            self.n_jobs = settings.pop("feature__n_jobs")
        self.random_state = settings.get("random_state", self.random_state)
        given = BUILDERS.keys() & settings
        for kind in BUILDERS:
            part = self._part(kind, settings.pop(kind, getattr(self, kind)))
            if "random_state" in settings and kind not in given and hasattr(part, "random_state"):
                settings.setdefault(f"{kind}__random_state", self.random_state)
            nested = any(name.startswith(f"{kind}__") for name in settings)
            setattr(self, kind, unfitted(part) if nested else part)
        super().set_params(**settings)
        if any(name.startswith(("feature", "pca")) for name in [*given, *settings]):
            self.normaliser_ = None
            self.metric = self.metric if "metric" in given else unfitted(self.metric)
        return self

    @property
    def n_jobs(self) -> int | None:
        """The threads that describe images; None for all cores. It is not saved."""
        return self.feature.n_jobs

    @n_jobs.setter
    def n_jobs(self, threads: int | None) -> None:
        self.feature = copy(self.feature)
        self.feature.n_jobs = threads

    @property
    def names(self) -> dict[str, str]:
        """The registered names of the `feature`, `metric` and `ranker`."""
        return {
            kind: name_of(kind, getattr(self, kind), self._names.get(kind)) for kind in BUILDERS
        }

    @property
    def needs_fit(self) -> bool:
        """Whether any part learns from training data."""
        return self.feature.needs_fit or self._new_normaliser().needs_fit or self.metric.needs_fit

    @property
    def conflict(self) -> str | None:
        """Why these parts cannot work together, or None if they can."""
        if self.metric.needs_non_negative and self.pca is not None:
            reason = "{metric} needs non-negative input, which PCA does not give; leave PCA out."
        elif self.metric.needs_non_negative and not self.feature.non_negative:
            reason = "{metric} needs non-negative input and {feature} is signed; change either."
        elif self.ranker.needs_projection and not self.metric.projects:
            reason = "{ranker} needs points in space, which {metric} does not give; use aver."
        else:
            return None
        return reason.format(**self.names)

    def fit(self, images: Images, people: ArrayLike, cameras: ArrayLike | None = None) -> Self:
        """Learn every part from n RGB crops, given the person and, if known, camera of each."""
        self._refuse_conflict()
        check_labels(people, len(images), "people")
        if not self.needs_fit:
            return self
        feature = unfitted(self.feature).fit(images, people)
        self.fit_features(feature.transform(images), people, cameras)
        self.feature = feature
        return self

    def fit_features(
        self, X: Features, people: ArrayLike, cameras: ArrayLike | None = None
    ) -> Self:
        """As `fit`, from the (n, d) output of `feature`."""
        self._refuse_conflict()
        normaliser = self._new_normaliser()
        if not normaliser.needs_fit:
            return self.fit_metric(X, people, cameras)
        self.fit_metric(normaliser.fit(as_samples(X)).transform(X), people, cameras)
        self.normaliser_ = normaliser
        return self

    def fit_metric(self, X: Features, people: ArrayLike, cameras: ArrayLike | None = None) -> Self:
        """Learn the metric alone, from the output of `normalise`, which many metrics can share."""
        self._refuse_conflict()
        self.metric = unfitted(self.metric).fit(X, people, cameras)
        return self

    def fit_sets(self, sets: Sets, people: ArrayLike, cameras: ArrayLike | None = None) -> Self:
        """The multi-shot fit: learn from one vector for each (n_i, d) set of features.

        That vector is the mean of the set's `pool`. `people` and `cameras` label the sets.
        """
        means = [vectors.mean(axis=0) for vectors in self.pool(sets)]
        return self.fit_features(np.array(means), people, cameras)

    def pool(self, sets: Sets) -> list[np.ndarray]:
        """The ranker's representatives of each (n_i, d) set: its mean, or its cluster centres.

        They are the same for every split and metric, and sets already pooled pass unchanged.
        """
        return [self.ranker.pool(vectors) for vectors in checked_sets(sets)]

    def normalise(self, X: Features) -> Features:
        """(n, d) features after PCA and centring; `X` itself if the matcher has neither."""
        if self.normaliser_ is not None:
            return self.normaliser_.transform(X)
        if self._new_normaliser().needs_fit:
            raise ValueError(self._not_fitted)
        return X

    def embed(self, X: Features, cameras: ArrayLike | None = None) -> np.ndarray:
        """As `describe`, from the (n, d) output of `feature`."""
        return self.metric.transform(self.normalise(X), cameras).astype(np.float32, copy=False)

    def embed_sets(self, sets: Sets, cameras: ArrayLike | None = None) -> list[np.ndarray]:
        """`pool` sets of features, then `embed` them, for `compare_sets`. One camera a set."""
        pooled = self.pool(sets)
        if not pooled:
            return []
        sizes = [len(vectors) for vectors in pooled]
        if cameras is not None:
            cameras = np.repeat(check_labels(cameras, len(sizes), "cameras"), sizes)
        return np.split(self.embed(np.concatenate(pooled), cameras), np.cumsum(sizes)[:-1])

    def describe(self, images: Images, cameras: ArrayLike | None = None) -> np.ndarray:
        """n RGB uint8 crops of any size as (n, k) float32 vectors, to store and to compare."""
        count = len(images)
        views = None if cameras is None else check_labels(cameras, count, "cameras")
        batches = []
        for start in range(0, max(count, 1), IMAGES_PER_BATCH):
            rows = range(start, min(start + IMAGES_PER_BATCH, count))
            features = self.feature.transform([image_at(images, row) for row in rows])
            batches.append(self.embed(features, None if views is None else views[rows]))
        return np.concatenate(batches)

    def compare(self, A: ArrayLike, B: ArrayLike) -> np.ndarray:
        """The (len(A), len(B)) distances between described vectors; smaller is more alike."""
        return self.metric.compare(A, B)

    def compare_sets(self, probe_sets: Sets, gallery_sets: Sets) -> np.ndarray:
        """The ranker's distances between two lists of (n_i, k) arrays of described vectors."""
        self._refuse_conflict()
        return self.ranker.distances(probe_sets, gallery_sets, self.compare)

    @property
    def fingerprint(self) -> str:
        """Sixteen hex digits that change with any setting or learned value, other than `n_jobs`."""
        return matcher_file.fingerprint(self._contents(), self._names)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file that every later release can load. A failed write changes nothing."""
        self._refuse_conflict()
        if not self.__sklearn_is_fitted__():
            raise ValueError(self._not_fitted)
        matcher_file.write(Path(path), self._contents(), self._names)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a saved matcher. The file holds names and numbers; no code is taken from it."""
        contents, names = matcher_file.read(Path(path))
        normaliser = contents.get("normaliser")
        matcher = cls(
            contents["feature"],
            contents["metric"],
            contents["ranker"],
            pca=None if normaliser is None else normaliser.pca,
            random_state=contents["random_state"],
        )
        matcher.normaliser_, matcher._names = normaliser, names
        return matcher

    def __sklearn_is_fitted__(self) -> bool:
        return all(map(is_ready, self._contents().values()))

    def _contents(self) -> dict[str, Any]:
        normaliser = self.normaliser_ or self._new_normaliser()
        return {
            "feature": self.feature.portable(),
            "normaliser": normaliser if normaliser.needs_fit else None,
            "metric": self.metric,
            "ranker": self.ranker,
            "random_state": self.random_state,
        }

    def _part(self, kind: str, given: Any) -> Any:
        if isinstance(given, type) or not (isinstance(given, str) or hasattr(given, "get_params")):
            raise ValueError(
                f"{kind}={given!r} is not possible; give a name, or the result of build_{kind}."
            )
        if not isinstance(given, str):
            return given
        part = BUILDERS[kind](given)
        if hasattr(part, "random_state"):
            part.set_params(random_state=self.random_state)
        self._names = self._names | {kind: given.lower()}
        return part

    def _new_normaliser(self) -> Normaliser:
        return Normaliser(self.pca, tuple(self.feature.centred_blocks))

    @property
    def _not_fitted(self) -> str:
        return (
            f"This matcher ({', '.join(self.names.values())}, pca={self.pca}) "
            "learns from training data and has not been fitted; call fit first."
        )

    def _refuse_conflict(self) -> None:
        if conflict := self.conflict:
            raise ValueError(conflict)
