"""Times the metric learners on VIPeR, and ITML and LMNN beside metric-learn.

    python -m benchmark.metric_speed --root VIPeR [--peer PYTHON] [--all]

metric-learn 0.7.0 needs scikit-learn 1.5 or older, so `--peer` names another interpreter that has
both. It is given the same 632 × 100 matrix, pairs, bounds and number of iterations. All times
are processor seconds on one thread.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmark.datasets import load_dataset
from benchmark.score_speed import seconds
from reid import Matcher
from reid.metrics import METRICS, Samples, build_metric
from reid.metrics.itml import ITML, distance_bounds
from reid.metrics.labels import Labels
from reid.metrics.lmnn import LMNN

TRAINING_PEOPLE = 316
PEER_DIMENSIONS = 100
ITML_SWEEPS = 10
LMNN_ITERATIONS = 60

PEER_PROGRAM = f"""
import json, sys, time
import numpy as np
from metric_learn import ITML, LMNN
from threadpoolctl import threadpool_limits

threadpool_limits(1)
vectors, people, pairs, signs, bounds = np.load(sys.argv[1]).values()
itml = ITML(max_iter={ITML_SWEEPS}, tol=0)
lmnn = LMNN(init="identity", n_neighbors=1, min_iter={LMNN_ITERATIONS}, max_iter={LMNN_ITERATIONS})
fits = lambda: itml.fit(vectors[pairs], signs, bounds=bounds), lambda: lmnn.fit(vectors, people)
seconds = []
for fit in fits:
    start = time.process_time()
    fit()
    seconds.append(time.process_time() - start)
print(json.dumps([*seconds, itml.get_mahalanobis_matrix().tolist()]))
"""


def training_split(root: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Normalised GOG, people and cameras for half of VIPeR."""
    dataset = load_dataset("viper", root)
    rows = np.flatnonzero(np.isin(dataset.people, np.unique(dataset.people)[:TRAINING_PEOPLE]))
    people, cameras = dataset.people[rows], dataset.cameras[rows]
    matcher = Matcher("gog", "l2")
    features = matcher.feature.transform([dataset.images[row].read() for row in rows])
    return matcher.fit_features(features, people).embed(features), people, cameras


def print_fit_times(split: tuple[np.ndarray, ...], iterative: bool) -> None:
    print(f"| Fit on GOG, {split[0].shape[0]} × {split[0].shape[1]} | Seconds |\n|---|---|")
    for name in METRICS:
        metric = build_metric(name)
        if metric.needs_fit and not metric.needs_non_negative and (metric.closed_form or iterative):
            taken = seconds(partial(metric.fit, *split), 3 if metric.closed_form else 2)
            print(f"| {name} | {taken:.2f} |", flush=True)


def print_peer_times(split: tuple[np.ndarray, ...], peer: Path) -> None:
    features, people, cameras = split
    vectors = np.ascontiguousarray(Samples(features).span.coordinates[:, :PEER_DIMENSIONS])
    random = np.random.default_rng(0)
    positives, negatives = Labels(people, cameras, len(people)).sample_pairs(10, random)
    # LMNN's margin is 1, so both start from the scale that ours would choose.
    vectors *= 2 / np.sqrt(np.square(np.diff(vectors[positives], axis=1)).sum() / len(positives))
    pairs, bounds = np.vstack([positives, negatives]), distance_bounds(vectors, random)
    signs = np.repeat([1, -1], [len(positives), len(negatives)])
    with tempfile.TemporaryDirectory() as folder:
        problem = Path(folder, "problem.npz")
        np.savez(problem, vectors, people, pairs, signs, bounds)
        output = subprocess.check_output([peer, "-c", PEER_PROGRAM, problem])
    *their_seconds, their_matrix = json.loads(output)

    itml = ITML(max_updates=ITML_SWEEPS * len(pairs) - 1, tolerance=0)
    solve = partial(itml.solve, vectors, pairs, signs > 0, bounds)
    ours: dict[str, Callable[[], object]] = {
        f"ITML, {len(pairs)} pairs, {ITML_SWEEPS} sweeps": solve,
        f"LMNN, {LMNN_ITERATIONS} iterations": partial(
            LMNN(LMNN_ITERATIONS, tolerance=0).fit, vectors, people
        ),
    }
    print(f"\n| On {len(vectors)} × {PEER_DIMENSIONS} | Retrace, s | metric-learn, s | Ratio |")
    print("|---|---|---|---|")
    for (label, fit), theirs in zip(ours.items(), their_seconds, strict=True):
        taken = seconds(fit)
        print(f"| {label} | {taken:.2f} | {theirs:.2f} | {theirs / taken:.1f} |")
    print(f"\nThe two ITML matrices differ by at most {np.abs(solve() - their_matrix).max():.1e}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--root", type=Path, required=True, help="the VIPeR folder")
    parser.add_argument("--peer", type=Path, help="a Python interpreter that has metric-learn")
    parser.add_argument("--all", action="store_true", help="time the iterative learners too")
    arguments = parser.parse_args()
    split = training_split(arguments.root)
    with threadpool_limits(1):
        print_fit_times(split, arguments.all)
        if arguments.peer:
            print_peer_times(split, arguments.peer)


if __name__ == "__main__":
    main()
