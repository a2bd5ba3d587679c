"""Fine detail: a class for each cell, from the tokens and colours of the same encoder pass."""

from rsmap.mapping.fine.evidence import GROUP, Evidence, build_evidence
from rsmap.mapping.fine.looks import Tokens, colour_ratios, fused_views, unpack
from rsmap.mapping.fine.model import FineModel, fit_fine
from rsmap.mapping.fine.teaching import Points, kernel
from rsmap.mapping.fine.training import train_head

__all__ = [
    "GROUP",
    "Evidence",
    "FineModel",
    "Points",
    "Tokens",
    "build_evidence",
    "colour_ratios",
    "fit_fine",
    "fused_views",
    "kernel",
    "train_head",
    "unpack",
]
