"""What datasets call a person."""

_NAMES = {"person", "persons", "people", "pedestrian", "pedestrians", "human"}


def is_person(label: str) -> bool:
    label = label.strip().casefold()
    return label in _NAMES or label.startswith("pasperson")
