"""Labelling a site for a dataset. Answers about pairs, and `undo`, are in `pipeline.people`."""

from pipeline.labelling.cutting import join_tracks, split_track
from pipeline.labelling.from_truth import label_from_truth
from pipeline.labelling.proposals import LabellingProgress, Proposal, Proposer

__all__ = [
    "LabellingProgress",
    "Proposal",
    "Proposer",
    "join_tracks",
    "label_from_truth",
    "split_track",
]
