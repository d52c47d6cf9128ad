"""Turns names such as "all" into matchers, and says which of them cannot work."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.datasets import Dataset
from benchmark.grid.precomputed import SUFFIXES, load_precomputed
from benchmark.grid.results import Combination, Skipped
from reid import Matcher
from reid.features import FEATURES, TRAINED_NETWORKS, Feature, build_feature
from reid.matcher_file import UNREGISTERED
from reid.metrics import METRICS, build_metric
from reid.rankers import RANKERS, build_ranker

PAPER_FEATURES = ("elf", "ldfv", "gbicov", "densecolorsift", "histlbp", "lomo", "whos", "gog")
OWN_IMAGE_SIZE = ("lomo-original", "gog-fusion")  # their authors fix it at 128×48

type Choices = str | Path | Sequence[str | Path] | Mapping[str, Any]
"""Names, or estimators by the name under which to report them."""


@dataclass(frozen=True, eq=False)
class FeatureChoice:
    name: str
    feature: Feature
    strips: int | None = None  # when it differs from the feature's default
    matrices: Sequence[np.ndarray] = ()  # precomputed


@dataclass(frozen=True, eq=False)
class Experiment:
    combination: Combination
    feature: FeatureChoice
    matcher: Matcher


def plan_experiments(
    dataset: Dataset,
    features: Choices,
    metrics: Choices,
    rankers: Choices,
    pca: Sequence[int | None],
    strips: Sequence[int | None],
    seed: int,
    pool_label: str,
) -> tuple[list[Experiment], list[Skipped]]:
    """Every combination that can run, and every other with its reason."""
    if wrong := [size for size in pca if size is not None and size < 0]:
        raise ValueError(f"PCA cannot keep {wrong[0]} components; give a count, or 0 for no PCA.")
    grid = itertools.product(
        _features(dataset, features, strips, seed),
        dict.fromkeys(size or None for size in pca),
        _parts(metrics, build_metric, seed, METRICS, {"closed-form": _closed_form}).items(),
        _parts(rankers, build_ranker, seed, RANKERS, {}).items(),
    )
    experiments, skipped = [], []
    for choice, components, (metric_name, metric), (ranker_name, ranker) in grid:
        _require_contract(choice.name, choice.feature, "centred_blocks", "reid.features.Feature")
        feature_name = choice.name + pool_label * choice.feature.learns_from_pool
        names = dataset.name, feature_name, metric_name, ranker_name
        combination = Combination(*names, components, choice.strips)
        _require_contract(metric_name, metric, "needs_non_negative", "reid.metrics.Metric")
        _require_contract(ranker_name, ranker, "pooling", "reid.rankers.Ranker")
        matcher = Matcher(choice.feature, metric, ranker, components, seed)
        if ranker_name != "aver" and not dataset.protocol.multi_shot:
            remedy = "use aver" if dataset.info else "use aver, or --multi-shot"
            reason: str | None = f"{ranker_name} ranks sets, but the data is single-shot; {remedy}."
        else:
            reason = _conflict(matcher, combination)
        if reason:
            skipped.append(Skipped(**combination.identity(), reason=reason))
        else:
            experiments.append(Experiment(combination, choice, matcher))
    if not experiments:
        reason = skipped[0].reason if skipped else "give a feature, a metric and a ranker."
        raise ValueError(f"There is nothing to run: {reason}")
    if pool_label and not any(one.feature.feature.learns_from_pool for one in experiments):
        raise ValueError(f"Only {', '.join(TRAINED_NETWORKS)} learn from a pool; choose one.")
    return experiments, skipped


def ready_features() -> list[str]:
    """The registered features that need neither a model of the user's nor hours of training."""
    return [name for name in FEATURES if name not in ("onnx", "timm", *TRAINED_NETWORKS)]


def feature_for(dataset: Dataset, name: str, strips: int | None, seed: int) -> Feature:
    """The feature `name`, at the image size of the dataset's protocol."""
    feature = _seeded(build_feature(name), seed)
    settings = feature.get_params(deep=False)
    if "width" in settings and name.lower() not in OWN_IMAGE_SIZE:
        feature.set_params(width=dataset.protocol.width)
    return feature.set_params(strips=strips) if strips is not None else feature


def _features(
    dataset: Dataset, features: Choices, strips: Sequence[int | None], seed: int
) -> list[FeatureChoice]:
    if isinstance(features, Mapping):
        if any(count is not None for count in strips):
            raise ValueError("Set `strips` on the features that you pass, or pass their names.")
        return [FeatureChoice(name, feature) for name, feature in features.items()]
    choices: list[FeatureChoice] = []
    groups = {"paper": lambda: PAPER_FEATURES, "networks": lambda: TRAINED_NETWORKS}
    for name in _names(features, ready_features(), groups):
        if name.lower().endswith(SUFFIXES):
            path = Path(name).expanduser()
            stand_in, matrices = load_precomputed(path, dataset)
            taken = path.name in {choice.name for choice in choices}
            choices.append(FeatureChoice(name if taken else path.name, stand_in, None, matrices))
            continue
        usual = build_feature(name).get_params(deep=False).get("strips")
        for count in dict.fromkeys(None if usual in (None, n) else n for n in strips):
            choices.append(FeatureChoice(name, feature_for(dataset, name, count, seed), count))
    return choices


def _parts(
    choices: Choices,
    build: Callable[[str], Any],
    seed: int,
    known: Iterable[str],
    groups: Mapping[str, Callable[[], Iterable[str]]],
) -> Mapping[str, Any]:
    if isinstance(choices, Mapping):
        return choices
    return {name: _seeded(build(name), seed) for name in _names(choices, known, groups)}


def _names(
    choices: str | Path | Sequence[str | Path],
    known: Iterable[str],
    groups: Mapping[str, Callable[[], Iterable[str]]],
) -> list[str]:
    groups = {"all": lambda: known, **groups}
    names: list[str] = []
    for choice in map(str, [choices] if isinstance(choices, str | Path) else choices):
        if ".onnx@" in choice.lower() or choice.lower().endswith((*SUFFIXES, ".onnx")):
            names.append(choice)
            continue
        for name in choice.lower().replace(",", " ").split():
            names += groups[name]() if name in groups else [name]
    return list(dict.fromkeys(names))


def _require_contract(name: str, part: Any, attribute: str, base: str) -> None:
    if isinstance(part, type) or not hasattr(part, attribute):
        raise ValueError(f"{name} is {part!r}; give an instance of a subclass of {base}.")


def _closed_form() -> list[str]:
    return [name for name in METRICS if build_metric(name).closed_form]


def _seeded(estimator: Any, seed: int) -> Any:
    if "random_state" in estimator.get_params(deep=False):
        estimator.set_params(random_state=seed)
    return estimator


def _conflict(matcher: Matcher, combination: Combination) -> str | None:
    """The matcher's own objection, in the names that the user gave its parts."""
    if reason := matcher.conflict:
        for kind, known_as in matcher.names.items():
            if known_as.startswith(UNREGISTERED):
                reason = reason.replace(known_as, getattr(combination, kind))
    return reason
