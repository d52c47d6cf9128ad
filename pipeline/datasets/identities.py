"""Who each crop shows, and on whose word: the truth's, a user's or, if asked for, the model's."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import count

from pipeline.mot.truth import NOBODY, UNCLEAR, TrackTruth
from pipeline.store import GalleryReader
from pipeline.store.labels import Labels, read_labels

SOURCES = ("none", "user", "truth", "model")
FALSE, UNLABELLED, LEFT_OUT = -1, -2, -3

type Label = tuple[int, str]
"""An identity from 0 up or one of the three codes above, and its source."""


class Identities:
    """Each kind of evidence fills only the gaps that the kinds before it leave.

    Args:
        truth: From `match_tracks`.
        linked: The linker's person for each track, or None for scenery. Empty unless wanted.
    """

    def __init__(
        self,
        gallery: GalleryReader,
        truth: Mapping[int, TrackTruth],
        linked: Mapping[int, int | None],
    ) -> None:
        self._truth = truth
        self._new = count(1 + max((id for one in truth.values() for id in one.held), default=0))
        self._labels: dict[int, Label] = {
            track: (one.held[0], "truth") for track, one in truth.items() if len(one.held) == 1
        }
        answers = read_labels(gallery, ("user", "truth"))
        self._add(answers)
        if linked:
            self._add(read_labels(gallery), "model")
            people = {track: person for track, person in linked.items() if person is not None}
            self._add_groups(people, dict.fromkeys(people, "model"))
        # A track that was only told apart from others is somebody, though nobody known.
        for track in answers.identities.keys() - self._labels.keys():
            self._labels[track] = next(self._new), answers.sources[track]
        self._unlabelled = {
            track: (FALSE if person is None else next(self._new), "model")
            for track, person in linked.items()
        }

    def of_crop(self, track: int, frame: int) -> Label:
        label = self._labels.get(track)
        if truth := self._truth.get(track):
            seen = truth.at(frame)
            if seen >= 0:
                return seen, "truth"
            if truth.held or (seen == UNCLEAR and label is None):
                return LEFT_OUT, "truth"
            # Truth often has gaps, so a user's answer counts for more than a missing box.
            if seen == NOBODY and (label is None or label[1] == "model"):
                return FALSE, "truth"
        return label or self._unlabelled.get(track, (UNLABELLED, "none"))

    def _add(self, labels: Labels, source: str | None = None) -> None:
        sources = {track: source or own for track, own in labels.sources.items()}
        for track in labels.false_detections:
            self._labels.setdefault(track, (FALSE, sources[track]))
        self._add_groups(labels.identities, sources)

    def _add_groups(self, group_of: Mapping[int, int], sources: Mapping[int, str]) -> None:
        """A group's new members take the identity that most of its labelled ones have."""
        groups = defaultdict(list)
        for track, group in group_of.items():
            if not (track in self._truth and self._truth[track].is_mixed):
                groups[group].append(track)
        for tracks in (tracks for tracks in groups.values() if len(tracks) > 1):
            known = Counter(self._labels[track][0] for track in tracks if track in self._labels)
            del known[FALSE]
            identity = known.most_common(1)[0][0] if known else next(self._new)
            for track in tracks:
                self._labels.setdefault(track, (identity, sources[track]))
