"""People: the tracks believed to be one individual, and what users say about them."""

from pipeline.people.editing import merge_people, rename_person, split_person, undo
from pipeline.people.evidence import calibration
from pipeline.people.labelling import label_false_detection, label_identity, label_pair
from pipeline.people.linker import Linker, link_people
from pipeline.people.listing import Person, list_people, person
from pipeline.store.labels import Labels, labelled_identities, read_labels

__all__ = [
    "Labels",
    "Linker",
    "Person",
    "calibration",
    "label_false_detection",
    "label_identity",
    "label_pair",
    "labelled_identities",
    "link_people",
    "list_people",
    "merge_people",
    "person",
    "read_labels",
    "rename_person",
    "split_person",
    "undo",
]
