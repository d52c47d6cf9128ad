"""Things listed and built by name, whose modules load only when one is asked for."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from typing import Any


class Registry[Built](Mapping[str, Callable[..., Built]]):
    """Maps names to factories. Listing the names imports nothing."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._entries: dict[str, tuple[str | Callable[..., Built], dict[str, Any]]] = {}

    def register(self, name: str, factory: str | Callable[..., Built], **presets: Any) -> None:
        """Add a factory, or the `module:attribute` where it lives, with settings bound to it."""
        self._entries[name.lower()] = (factory, presets)

    def build(self, name: str, **settings: Any) -> Built:
        if name.lower() not in self:
            raise ValueError(f"There is no {self._kind} {name!r}; choose from {', '.join(self)}.")
        return self[name.lower()](**settings)

    def __getitem__(self, name: str) -> Callable[..., Built]:
        entry, presets = self._entries[name]
        if isinstance(entry, str):
            module, _, attribute = entry.partition(":")
            factory = getattr(import_module(module), attribute)
        else:
            factory = entry
        return partial(factory, **presets) if presets else factory

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
