"""The Euclidean distance: the baseline that every learner is measured against."""

from reid.metrics.base import Metric


class L2(Metric):
    """‖x − z‖, with nothing to learn.

    >>> L2().distances([[0, 0]], [[3, 4]]).tolist()
    [[5.0]]
    """

    needs_fit = False
