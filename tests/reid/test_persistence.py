import numpy as np
import pytest

from reid.persistence import rank_persistence


def replayed(distances, is_match, arrivals, k, end):
    """Rank the gallery afresh at every whole second."""
    longest = current = 0
    for now in range(end + 1):
        present = np.flatnonzero(arrivals <= now)
        ranking = sorted(present, key=lambda entry: (distances[entry], is_match[entry]))
        listed = is_match[ranking[:k]].any()
        current = current + (now < end) if listed else 0
        longest = max(longest, current)
    return longest, listed


@pytest.mark.parametrize("k", [1, 2, 5])
def test_it_equals_ranking_the_gallery_again_every_second(k):
    random = np.random.default_rng(k)
    distances, arrivals = random.integers(0, 12, (60, 25)), random.integers(0, 40, 25)
    is_match, ignore = random.random((2, 60, 25)) < 0.15
    found = rank_persistence(distances, is_match, arrivals, k, end=35, ignore=ignore)
    for probe, used in enumerate(~ignore & (arrivals <= 35)):
        longest, lasted = replayed(
            distances[probe, used], is_match[probe, used], arrivals[used], k, 35
        )
        np.testing.assert_equal(
            found.seconds[probe], longest if is_match[probe, used].any() else np.nan
        )
        assert found.lasted[probe] == lasted


def test_the_curve_counts_probes_that_have_a_match_and_starts_at_those_ever_listed():
    distances = [[1, 2, 3], [2, 1, 3], [1, 2, 3], [1, 2, 3]]
    is_match = [[1, 0, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]]  # stays; 10 s; never; nobody
    found = rank_persistence(distances, is_match, [0, 10, 30], k=1)
    np.testing.assert_allclose(found.curve([0, 10, 11, 30, 31]), np.array([2, 2, 1, 1, 0]) / 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 0}, "at least 1"),
        ({"arrivals": [0]}, "must be"),
        ({"distances": [[np.nan, 1]]}, "NaN"),
    ],
)
def test_bad_input_is_refused(change, message):
    given = {"distances": [[1, 2]], "is_match": [[1, 0]], "arrivals": [0, 1]} | change
    with pytest.raises(ValueError, match=message):
        rank_persistence(**given)
