"""The bundled profiles for `landcover`."""

from collections.abc import Collection
from functools import partial

import torch

from rsmap.encoder import embed_text, plan_encoder
from rsmap.mapping import Layout, Shots, fine, patches
from rsmap.mapping.novelty import learn_novelty
from rsmap.oats import build_bank
from rsmap.profile import Group, Profile
from rsmap.settings import Settings
from training.samples import RECIPES, Samples
from training.sources import LANDCOVER

# The truth has one code for grass and shrub. Painted snow shows only that snow is white; text tells it from cloud.
TIED = {"shrubland": "grassland", "snow and ice": "cloud"}
PURE = 0.7
"""The share of a patch that one class must cover for the patch to be its example."""
CREDITS = {
    "satellite": "EuroSAT (Helber, Bischke, Dengel and Borth, 2019; MIT), ESA WorldCover 2020, CloudSEN12, "
    "Humans in the Loop's Dubai set (MBRSC imagery; CC0), and model-labelled boxes on modified Copernicus Sentinel "
    "data and on USGS and USDA imagery",
    "aerial": "FLAIR (IGN; Garioud et al., 2022; Etalab 2.0), Humans in the Loop's Dubai set (MBRSC imagery; CC0), "
    "UC Merced (Yang and Newsam, 2010; USGS imagery), and model-labelled boxes on USDA imagery",
}


@torch.no_grad()
def build_landcover(name: str, samples: Samples, without: Collection[str] = ()) -> Profile:
    """The profile of a recipe, from the samples that draw on none of the groups in `without`."""
    recipe, settings = RECIPES[name], Settings()
    samples = samples[~samples.groups[:, torch.tensor([group in without for group in recipe.shares])].any(1)]
    features, layout = samples.features, Layout(True, samples.targets.shape[1])
    spec = plan_encoder(settings, recipe.side, layout.cells)
    bank = build_bank(LANDCOVER, partial(embed_text, spec), settings)
    leaders = torch.tensor([LANDCOVER.index(TIED.get(one, one)) for one in LANDCOVER.names])
    ties = (leaders[:, None] == leaders.unique()).float()
    head = fine.train_head(features, samples.targets, bank.prototypes, layout, settings.seed, ties=ties)

    shares = samples.targets.mean((1, 2))
    share, label = shares.max(1)
    pure = ((share > PURE * shares.sum(1)) & (share > PURE / 2)).nonzero()[:, 0]
    whole = torch.full((len(pure), 2), torch.nan)
    shots = Shots(features[pure], torch.arange(len(pure)), whole, label[pure], torch.ones(len(pure)))
    groups = {
        fine.GROUP: Group(vars(head), bank.fingerprints),
        patches.GROUP: patches.learn_patch_group(features, bank, settings, shots=(shots.features, shots.label)),
        "novelty": learn_novelty(features, shares, bank, settings, shots=shots),
    }
    credit = f"Fitted with labels, from {CREDITS[name]}."
    return Profile(name, spec.fingerprint, groups, LANDCOVER.name, recipe.suits, credit)
