from itertools import combinations, product

import numpy as np
import pytest

from reid.groups import Groups


@pytest.mark.parametrize("seed", range(20))
def test_it_concludes_what_every_consistent_grouping_agrees_on(seed):
    random, groups = np.random.default_rng(seed), Groups()
    worlds = np.array(list(product(range(5), repeat=5)))
    for _ in range(7):
        (a, b), same = random.choice(5, 2, replace=False).tolist(), random.random() < 0.5
        fitting = worlds[(worlds[:, a] == worlds[:, b]) == same]
        assert (groups.join if same else groups.separate)(a, b) == bool(len(fitting))
        worlds = fitting if len(fitting) else worlds
    for a, b in combinations(range(5), 2):
        answers = set((worlds[:, a] == worlds[:, b]).tolist())
        assert groups.same(a, b) == (answers.pop() if len(answers) == 1 else None)


def test_one_tag_joins_and_two_keep_apart():
    groups = Groups()
    assert all([groups.tag(5, 70), groups.tag(2, 70), groups.tag(3, 80), groups.join(1, 3)])
    assert (groups.same(2, 5), groups.same(1, 5), groups.tag_of(1)) == (True, False, 80)
    assert not any([groups.join(1, 2), groups.tag(1, 70), groups.tag(1, 90)])
