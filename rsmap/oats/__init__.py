"""OATS-RS: ontology-aware transductive zero-shot classification. Tensors in, tensors out, one stage a file."""

from rsmap.oats.bank import PromptBank, build_bank
from rsmap.oats.selective import accept_threshold, shortlist
from rsmap.oats.stages import ablation_ladder, active_stages
from rsmap.oats.tensors import Tensors

__all__ = ["PromptBank", "Tensors", "ablation_ladder", "accept_threshold", "active_stages", "build_bank", "shortlist"]
