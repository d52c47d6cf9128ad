"""Scoring a site against MOTChallenge truth, stage by stage. Scores are in per cent."""

from pipeline.evaluation.search import SearchScore, score_search, true_people
from pipeline.evaluation.site import Evaluation, evaluate

__all__ = ["Evaluation", "SearchScore", "evaluate", "score_search", "true_people"]
