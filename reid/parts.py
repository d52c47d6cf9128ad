"""The parts of a matcher, seen from outside: their names, settings and learned state."""

from collections.abc import Callable, Mapping
from math import inf
from typing import Any

from reid.features import FEATURES, build_feature
from reid.metrics import METRICS, build_metric
from reid.normaliser import Normaliser
from reid.rankers import RANKERS, build_ranker

BUILDERS: dict[str, Callable[[str], Any]] = {
    "feature": build_feature,
    "metric": build_metric,
    "ranker": build_ranker,
}
REGISTRIES: dict[str, Mapping[str, Callable[..., Any]]] = {
    "feature": FEATURES,
    "normaliser": {"normaliser": Normaliser},
    "metric": METRICS,
    "ranker": RANKERS,
}
UNREGISTERED = "unregistered "


def settings_of(estimator: Any) -> dict[str, Any]:
    """The settings that decide its results; the number of threads does not."""
    return {name: v for name, v in estimator.get_params(deep=False).items() if name != "n_jobs"}


def unfitted(estimator: Any) -> Any:
    """A new estimator with the same settings."""
    return type(estimator)(**estimator.get_params(deep=False))


def learned_state(estimator: Any) -> dict[str, Any]:
    state = vars(estimator).items()
    return {name: value for name, value in state if name.endswith("_") and name[0] != "_"}


def is_ready(estimator: Any) -> bool:
    """Whether it has been fitted, or has nothing to learn."""
    return not getattr(estimator, "needs_fit", False) or bool(learned_state(estimator))


def name_of(kind: str, estimator: Any, likely: str | None = None) -> str:
    """The registered name that builds this class, with the settings nearest to the estimator's.

    Searching imports every module in the registry, which a correct `likely` name avoids.
    """
    registry, settings = REGISTRIES[kind], settings_of(estimator)

    def differences(name: str) -> float:
        try:
            candidate = registry[name]()
        except ImportError:  # it needs an optional package
            return inf
        if type(candidate) is not type(estimator):
            return inf
        defaults = settings_of(candidate)
        return sum(repr(defaults[key]) != repr(value) for key, value in settings.items())

    candidates = list(registry)
    if likely and likely in registry and differences(likely) < inf:
        # Variants of one class share a stem, as klfda-linear and klfda-exp do.
        stem = likely.partition("-")[0]
        candidates = [likely, *(name for name in registry if name.partition("-")[0] == stem)]
    nearest = min(candidates, key=differences)
    return nearest if differences(nearest) < inf else UNREGISTERED + type(estimator).__name__
