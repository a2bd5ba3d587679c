"""Joins the two methods: fit on a pool, then score any block of patches. Tensors only."""

from rsmap.mapping.layout import Layout, cells_per_stride
from rsmap.mapping.learning import learn_profile
from rsmap.mapping.mapper import Cells, Mapper, fit_mapper, pool_size, score_block
from rsmap.mapping.review import Spot
from rsmap.mapping.samples import Pool, Shots

__all__ = [
    "Cells",
    "Layout",
    "Mapper",
    "Pool",
    "Shots",
    "Spot",
    "cells_per_stride",
    "fit_mapper",
    "learn_profile",
    "pool_size",
    "score_block",
]
