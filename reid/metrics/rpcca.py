"""Regularised pairwise constrained component analysis.

Xiong, Gou, Camps and Sznaier, "Person Re-Identification Using Kernel-Based Metric Learning
Methods", ECCV 2014.
"""

from reid.metrics.kpcca import KPCCA


class RPCCA(KPCCA):
    """kPCCA with a price on the size of the projection.

    Args:
        penalty: The weight of the projection's squared norm in the kernel's space. The other
            settings are those of `KPCCA`.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((20, 50))
    >>> RPCCA("exp", n_components=5).fit(X, np.arange(20) // 2).transform(X).shape
    (20, 5)
    """

    def __init__(
        self,
        kernel: str = "linear",
        n_components: int = 40,
        sharpness: float = 3.0,
        negative_ratio: int = 1,
        max_iter: int = 100,
        penalty: float = 0.001,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(kernel, n_components, sharpness, negative_ratio, max_iter, random_state)
        self.penalty = penalty
