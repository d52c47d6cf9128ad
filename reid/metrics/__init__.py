"""Learned distances between feature vectors, built by name.

    >>> import numpy as np
    >>> X, people = np.random.default_rng(0).random((40, 12)), np.arange(40) // 2
    >>> build_metric("xqda").fit(X[:30], people[:30]).distances(X[30:34], X[34:]).shape
    (4, 6)

**Sharing work between learners and splits.** Wherever a metric takes an array of features it also
takes `Samples`, which remember what was computed from them. Wrap all the vectors of a dataset once,
and index the wrapper:

    >>> pool = Samples(X)                     # owns the Gram and χ² matrices, for every split
    >>> train, test = pool[:30], pool[30:]    # `train` owns its span basis, for every learner
    >>> for name in ("xqda", "kissme"):
    ...     vectors = build_metric(name).fit(train, people[:30]).transform(test)

The results are those of plain arrays. If the vectors differ from split to split (after centring or
PCA), make one pool a split, of its training and test vectors together. Dropping the objects frees
the memory.

**Two views.** kCCA and RankSVM divide more than two cameras into two groups at random. Where a
protocol names the views, pass those as `cameras`.
"""

from reid.metrics.base import Metric
from reid.metrics.samples import Samples
from reid.registry import Registry

__all__ = ["KERNELS", "METRICS", "Metric", "Samples", "build_metric", "register_metric"]

KERNELS = ("linear", "exp", "chi2", "chi2-rbf")

METRICS = Registry[Metric]("metric")
build_metric = METRICS.build
register_metric = METRICS.register

for _learner in (
    *("L2", "Cosine", "WCCN", "FDA", "LFDA", "MFA", "XQDA", "KISSME"),
    *("ITML", "LMNN", "PRDC", "PCCA", "RankSVM", "SVMML"),
):
    register_metric(_learner, f"{__name__}.{_learner.lower()}:{_learner}")
for _learner in ("KLFDA", "KMFA", "KPCCA", "RPCCA", "KCCA", "NFST"):
    for _kernel in KERNELS:
        register_metric(
            f"{_learner}-{_kernel}", f"{__name__}.{_learner.lower()}:{_learner}", kernel=_kernel
        )
