"""Appearance features: RGB images in, one vector per image out.

>>> import numpy as np
>>> from reid.features import build_feature
>>> build_feature("whos").transform([np.zeros((90, 30, 3), np.uint8)]).shape
(1, 2796)
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reid.features.base import Feature

__all__ = ["FEATURES", "Feature", "build_feature", "register_feature"]


def _imported_on_use(module: str, class_name: str) -> Callable[..., "Feature"]:
    def build(**settings: Any) -> "Feature":
        return getattr(import_module(f"{__name__}.{module}"), class_name)(**settings)

    return build


FEATURES: dict[str, Callable[..., "Feature"]] = {
    "whos": _imported_on_use("whos", "WHOS"),
}


def build_feature(name: str, **settings: Any) -> "Feature":
    """Make the feature of that name, in any letter case, with the given settings."""
    if name.lower() not in FEATURES:
        raise ValueError(f"There is no feature {name!r}; choose from {', '.join(FEATURES)}.")
    return FEATURES[name.lower()](**settings)


def register_feature(name: str, factory: Callable[..., "Feature"]) -> None:
    """Make a Feature subclass, or a function that returns an instance, available by name."""
    if FEATURES.setdefault(name.lower(), factory) is not factory:
        raise ValueError(f"The feature name {name!r} is taken; choose another.")


def __getattr__(name: str) -> Any:
    # Deferred, so that listing the names loads neither scikit-learn nor Numba.
    if name == "Feature":
        return import_module(f"{__name__}.base").Feature
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
