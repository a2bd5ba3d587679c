"""Scoring a map against reference data, or a method on folders of chips."""

from rsmap.evaluation.result import Evaluation
from rsmap.evaluation.run import evaluate

__all__ = ["Evaluation", "evaluate"]
