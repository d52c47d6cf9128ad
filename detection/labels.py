"""What datasets and models call a person."""

from collections.abc import Mapping

_NAMES = {"person", "persons", "people", "pedestrian", "pedestrians", "human"}


def is_person(label: str) -> bool:
    label = label.strip().casefold()
    return label in _NAMES or label.startswith("pasperson")


def person_classes(names: Mapping[int, str], model: object) -> list[int]:
    """The classes of a model that are people. A model's only class is, if it was given no name."""
    people = [int(number) for number, name in names.items() if is_person(name)]
    if not people and list(names.values()) not in (["LABEL_0"], ["item"], ["class0"], ["0"]):
        raise ValueError(
            f"{model} has no class for people, only {', '.join(list(names.values())[:5])}"
            f"{'…' * (len(names) > 5)}. Give a model with a class named person."
        )
    return people or list(names)
