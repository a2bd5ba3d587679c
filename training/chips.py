"""The bundled profile for `eurosat`. No label reaches the fit: the folders only make the draw balanced."""

from dataclasses import replace
from pathlib import Path

import torch

from rsmap.encoder import EncoderSpec, Features
from rsmap.mapping import Layout, Pool, learn_profile
from rsmap.mapping.samples import evenly
from rsmap.ontology import load_ontology
from rsmap.profile import Profile
from rsmap.settings import Settings
from training.chip_sets import ChipSet, held_out

SUITS = (5.0, 20.0)
"""Narrower than the range of `satellite`, which other ontologies should get."""
CREDIT = "Fitted without labels on EuroSAT (Helber, Bischke, Dengel and Borth, 2019; MIT; Copernicus Sentinel data)."


def build_eurosat(data: Path, device: str) -> Profile:
    chips = ChipSet("eurosat", data, device)
    return fit_eurosat(chips.encode(~held_out(chips.labels)), chips.spec)


def fit_eurosat(features: Features, spec: EncoderSpec) -> Profile:
    """The chips are shuffled, since their order would tell their folders."""
    order = evenly(len(features), len(features), features.embedding.device)
    pool, settings = Pool(features[order], torch.arange(len(order))), Settings(prior="uniform")
    profile = learn_profile("eurosat", pool, load_ontology("eurosat"), spec, None, None, settings, Layout(fine=False))
    return replace(profile, pixel_size=SUITS, credit=CREDIT)
