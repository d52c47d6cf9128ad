"""Optimal one-to-one assignment."""

import numpy as np


def assign(gains: np.ndarray) -> list[tuple[int, int]]:
    """The (row, column) pairs with the greatest total gain. Only a positive gain makes a pair."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    rows, columns = linear_sum_assignment(np.maximum(gains, 0), maximize=True)
    worthwhile = gains[rows, columns] > 0
    return list(zip(rows[worthwhile].tolist(), columns[worthwhile].tolist(), strict=True))
