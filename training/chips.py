"""The bundled profile for `eurosat`. No label reaches the fit: the folders only make the draw balanced."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from rsmap.encoder import Features, load_encoder, plan_encoder
from rsmap.examples import find_chips
from rsmap.mapping import Layout, Pool, learn_profile
from rsmap.mapping.samples import evenly
from rsmap.ontology import load_ontology
from rsmap.profile import Profile
from rsmap.scene import read_chip
from rsmap.settings import Settings

SIDE = 64
FIRST = 400
"""Of each folder. Every fourth of them is held out."""
SUITS = (5.0, 20.0)
"""Narrower than the range of `satellite`, which other ontologies should get."""
CREDIT = "Fitted without labels on EuroSAT (Helber, Bischke, Dengel and Borth, 2019; MIT; Copernicus Sentinel data)."
# Best quality encodes alike on every device.
SETTINGS = Settings(prior="uniform", quality="best")


def build_eurosat(data: Path, device: str) -> Profile:
    folders = find_chips(data / "chips" / "eurosat").values()
    paths = [path for paths in folders for index, path in enumerate(paths[:FIRST]) if index % 4 != 3]
    encoder = load_encoder(plan_encoder(SETTINGS, SIDE, 1), device)
    return fit_eurosat(encoder.encode_patches(np.stack([read_chip(path, SIDE) for path in paths])).to("cpu"))


def fit_eurosat(features: Features) -> Profile:
    """The chips are shuffled, since their order would tell their folders."""
    order = evenly(len(features), len(features), features.embedding.device)
    pool, spec = Pool(features[order], torch.arange(len(order))), plan_encoder(SETTINGS, SIDE, 1)
    profile = learn_profile("eurosat", pool, load_ontology("eurosat"), spec, None, None, SETTINGS, Layout(fine=False))
    return replace(profile, pixel_size=SUITS, credit=CREDIT)
