"""How long scoring, re-ranking and the multi-shot rankers take: `python -m benchmark.score_speed`.

The data is synthetic, in the shapes of Market-1501 and WARD, and everything runs on one thread.
"""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from reid.metrics import build_metric
from reid.rankers import RANKERS, build_ranker
from reid.reranking import rerank
from reid.scores import score, score_vectors

PROBES, GALLERY, PEOPLE, CAMERAS = 3368, 15913, 750, 6
DISTRACTORS = 500_000
LENGTH = 128

type Row = tuple[str, float, str]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time of a few runs."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def seconds_and_memory(work: Callable[[], object]) -> tuple[float, str]:
    """One timed run, then one that traces allocations, since tracing slows it."""
    taken = seconds(work, repeats=1)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return taken, f"{peak / 1e6:.0f} MB at the peak"


def sightings(people: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A vector for each label: that person's look, under noise 1.5 times as strong."""
    looks = random.standard_normal((people.max() + 1, LENGTH), np.float32)
    return looks[people] + 1.5 * random.standard_normal((len(people), LENGTH), np.float32)


def scoring_rows(random: np.random.Generator) -> Iterator[Row]:
    people = random.integers(PEOPLE, size=PROBES + GALLERY)
    cameras = random.integers(CAMERAS, size=len(people))
    labels = *np.split(people, [PROBES]), *np.split(cameras, [PROBES])
    probes, gallery = np.split(sightings(people, random), [PROBES])
    compare = build_metric("cosine").compare
    for kind, distances in (
        ("a working matcher", compare(probes, gallery)),
        ("chance", random.random((PROBES, GALLERY), np.float32)),
    ):
        taken = seconds(partial(score, distances, *labels))
        share = taken / seconds(partial(np.argsort, distances), repeats=2)
        job = f"All scores of {PROBES:,} × {GALLERY:,} distances from {kind}"
        yield job, taken, f"{share:.2f} of one `numpy.argsort`"

    crowd = np.vstack([gallery, random.standard_normal((DISTRACTORS, LENGTH), np.float32)])
    crowd_people = np.r_[labels[1], np.full(DISTRACTORS, -1)]
    work = partial(score_vectors, compare, probes[:500], crowd, people[:500], crowd_people)
    yield f"Comparing and scoring 500 × {len(crowd):,} vectors", *seconds_and_memory(work)


def reranking_rows(random: np.random.Generator) -> Iterator[Row]:
    probes, gallery = np.split(sightings(np.arange(30_000) % 1500, random), [3000])
    work = partial(rerank, probes, gallery, build_metric("cosine").compare)
    yield "Re-ranking 3,000 × 27,000 vectors", *seconds_and_memory(work)


def ranker_rows(random: np.random.Generator) -> Iterator[Row]:
    for name in RANKERS:
        times = []
        for length in (6486, 40):
            looks = random.standard_normal((35, 1, length))
            probes, gallery = map(list, random.normal(looks, 0.3, (2, 35, 10, length)))
            times.append(seconds(partial(build_ranker(name).distances, probes, gallery)))
        job = f"`{name}` on 35 × 35 sets of ten vectors of length 6,486"
        yield job, times[0], f"{times[1]:.2g} s at length 40"


def main() -> None:
    print("| Job | Seconds | Note |\n|---|---|---|")
    with threadpool_limits(1):
        for rows in (scoring_rows, reranking_rows, ranker_rows):
            for job, taken, note in rows(np.random.default_rng(0)):
                print(f"| {job} | {taken:.2g} | {note} |", flush=True)


if __name__ == "__main__":
    main()
