"""Which crops each step of an epoch sees, as (count, rows) indices. `people` are 0, 1, 2…"""

import numpy as np

CROPS_PER_PERSON = 4
COMPANIONS = 3  # the look-alikes who come with each person drawn


def shuffled_batches(
    people: np.ndarray, batch: int, count: int, random: np.random.Generator
) -> np.ndarray:
    """No crop twice. A classifier needs no pairs, and learns faster from more people at once."""
    return random.permutation(len(people))[: batch * count].reshape(count, -1)


def draw_batches(
    people: np.ndarray,
    batch: int,
    count: int,
    random: np.random.Generator,
    look_alikes: np.ndarray | None = None,
) -> np.ndarray:
    """Different people, each with `CROPS_PER_PERSON` crops in a row.

    Args:
        look_alikes: A row of others for each person. Strangers drawn at random soon teach nothing.
    """
    sizes = np.bincount(people)
    wanted = min(batch // CROPS_PER_PERSON, len(sizes))
    odds = sizes / len(people)  # so that every crop is seen about as often
    chosen = np.array([random.choice(len(sizes), wanted, False, odds) for _ in range(count)])
    if look_alikes is not None:
        companions = random.permuted(look_alikes[chosen], axis=2)[..., :COMPANIONS]
        groups = np.dstack([chosen, companions]).reshape(count, -1)
        chosen = np.array([[*dict.fromkeys(row)][:wanted] for row in groups])
    # A shuffled ring of each person's crops: they repeat only for someone who has too few.
    order = np.argsort(people + random.random(len(people)))
    places = random.integers(sizes[chosen])[..., None] + np.arange(CROPS_PER_PERSON)
    starts = (sizes.cumsum() - sizes)[chosen][..., None]
    return order[starts + places % sizes[chosen][..., None]].reshape(count, -1)
