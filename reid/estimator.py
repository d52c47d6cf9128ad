"""The scikit-learn estimator contract, without the second that importing scikit-learn takes."""

import inspect
from typing import Any, Self


class Estimator:
    """Settings are the constructor's arguments, stored unchanged; learned state ends in `_`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name; with `deep`, also those of nested estimators as `outer__inner`."""
        settings = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        if deep:
            for outer, value in list(settings.items()):
                if hasattr(value, "get_params"):
                    settings |= {f"{outer}__{name}": v for name, v in value.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        known = self.get_params(deep=False)
        for name, value in settings.items():
            outer, _, inner = name.partition("__")
            if outer not in known:
                raise ValueError(
                    f"{type(self).__name__} has no setting {outer!r}; "
                    f"it has {', '.join(known) or 'none'}."
                )
            if inner:
                getattr(self, outer).set_params(**{inner: value})
            else:
                setattr(self, outer, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        transformer = TransformerTags() if hasattr(self, "transform") else None
        needs_fit = getattr(self, "needs_fit", False)
        return Tags(None, TargetTags(False), transformer, requires_fit=needs_fit)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={v!r}" for name, v in self.get_params(deep=False).items())
        return f"{type(self).__name__}({settings})"
