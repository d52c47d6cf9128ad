"""Real AdaBoost (Schapire and Singer, 1999) over trees that split on bytes."""

import math

import numpy as np
from numba import njit

FEATURES_TRIED = 1 / 16
WEIGHT_DRAWS = 12_000
LEARNING_RATE = 0.5
SMOOTHING = 1e-3  # keeps a leaf with one class in it finite

type Forest = tuple[np.ndarray, np.ndarray, np.ndarray]  # features, thresholds and leaves


def boost(
    values: np.ndarray, is_person: np.ndarray, trees: int, depth: int, random: np.random.Generator
) -> tuple[Forest, np.ndarray]:
    """Grow trees on uint8 `values` (features, samples), and return them and each sample's score."""
    nodes = 2**depth - 1
    features, thresholds = np.zeros((trees, nodes), np.uint16), np.zeros((trees, nodes), np.uint8)
    leaves = np.zeros((trees, nodes + 1), np.float32)
    sign, scores = np.where(is_person, 1.0, -1.0), np.zeros(len(is_person))
    class_size = np.where(is_person, is_person.sum(), (~is_person).sum())
    for tree in range(trees):
        margins = sign * scores
        weights = np.exp(margins.min() - margins) / class_size
        weights /= weights.sum()
        features[tree], thresholds[tree] = _grow(values, is_person, weights, nodes, random).T
        leaf = _find_leaves(values, features[tree], thresholds[tree])
        others, people = np.bincount(2 * leaf + is_person, weights, 2 * nodes + 2).reshape(-1, 2).T
        leaves[tree] = LEARNING_RATE / 2 * np.log((people + SMOOTHING) / (others + SMOOTHING))
        scores += leaves[tree, leaf]
    return (features, thresholds, leaves), scores


def _grow(
    values: np.ndarray,
    is_person: np.ndarray,
    weights: np.ndarray,
    nodes: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Each node's feature and threshold, chosen on the heavy samples and a draw of the light."""
    chance = np.minimum(weights * WEIGHT_DRAWS, 1)
    members = [np.flatnonzero(random.random(len(weights)) < chance).astype(np.uint32)]
    splits = []
    for node in range(nodes):
        samples = members[node]
        tried = random.choice(len(values), math.ceil(len(values) * FEATURES_TRIED), replace=False)
        feature, threshold = _best_split(
            values, tried, samples, weights[samples] / chance[samples], is_person[samples]
        )
        right = values[feature][samples] >= threshold
        members += [samples[~right], samples[right]]
        splits.append((feature, threshold))
    return np.array(splits)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _best_split(
    values: np.ndarray,
    candidates: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    is_person: np.ndarray,
) -> tuple[int, int]:
    """The feature and threshold that leave the least exponential loss, Σ √(W₊W₋)."""
    least, best = np.inf, (0, 0)
    histogram = np.empty(512)
    halves = is_person.astype(np.uint32) * np.uint32(256)
    people = (weights * is_person).sum()
    others = weights.sum() - people
    for feature in candidates:
        row = values[feature]
        histogram[:] = 0
        for index in range(len(samples)):
            histogram[halves[index] + row[samples[index]]] += weights[index]
        others_left = people_left = 0.0
        for value in range(255):
            if histogram[value] + histogram[256 + value] == 0:
                continue
            others_left += histogram[value]
            people_left += histogram[256 + value]
            right = abs((others - others_left) * (people - people_left))
            loss = np.sqrt(others_left * people_left) + np.sqrt(right)
            if loss < least:
                least, best = loss, (feature, value + 1)
    return best


@njit(cache=True, nogil=True)
def _find_leaves(values: np.ndarray, features: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    at = np.zeros(values.shape[1], np.int64)
    while at[0] < len(features):
        for sample in range(len(at)):
            node = at[sample]
            at[sample] = 2 * node + 1 + (values[features[node], sample] >= thresholds[node])
    return at - len(features)
