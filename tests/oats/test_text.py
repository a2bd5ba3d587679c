"""Eq. 5-16, with a text encoder whose answers can be worked by hand."""

import math

import pytest
import torch
from torch.nn.functional import normalize
from torch.testing import assert_close

from rsmap.oats import build_bank
from rsmap.oats.prompts import pool_group, prompt_groups
from rsmap.ontology import Ontology
from rsmap.settings import Settings

WORDS = ("wood", "crop", "sea", "land", "leafy")
ONTOLOGY = Ontology(
    name="worked",
    classes=[
        {"name": "wood", "code": 1, "descriptions": ["leafy"], "parent": "land", "confusers": ["crop"]},
        {"name": "crop", "code": 2, "parent": "land", "confusers": ["wood", "sea"]},
        {"name": "sea", "code": 3},
    ],
)
SILENT = dict.fromkeys(
    ["scene", "definition", "context", "geometry", "signature", "contrastive", "pairwise", "parent"], 0
)
IMAGE = torch.tensor([0.8, 0.4, 0.2, 0.4, 0.0])


def count_words(prompts):
    return normalize(torch.tensor([[float(word in prompt) for word in WORDS] for prompt in prompts]), dim=1)


def bank(*stages, ontology=ONTOLOGY, **prompts):
    return build_bank(ontology, count_words, Settings(oats={"stages": stages, "prompts": SILENT | prompts}))


def test_a_fully_worded_class_fills_nine_groups():
    words = {"synonyms": ["copse"], "context": ["on hills"], "geometry": ["round"], "signature": ["dark"]}
    groups = prompt_groups(ONTOLOGY.classes[0].model_copy(update=words))
    expected = {
        "literal": "of copse.",
        "scene": "of wood.",
        "definition": "leafy",
        "context": "wood, on hills",
        "geometry": "wood, round",
        "signature": "wood, dark",
        "contrastive": "wood, not crop",
        "pairwise": "wood rather than crop",
        "parent": "wood, a kind of land",
    }
    assert list(groups) == list(expected)
    assert all(phrase in groups[group][-1] for group, phrase in expected.items())


def test_a_bare_name_fills_two_groups_and_its_underscores_are_spaces():
    groups = prompt_groups(ONTOLOGY.classes[2].model_copy(update={"name": "open_sea"}))
    assert [group for group, prompts in groups.items() if prompts] == ["literal", "scene"]
    assert all("open sea" in prompt for prompt in groups["literal"] + groups["scene"])


@pytest.mark.parametrize(("concentration", "pooled"), [(1.0, math.log((math.e + 1) / 2)), (1e-2, 0.5), (1e3, 1.0)])
def test_eq_8_runs_from_the_mean_to_the_maximum(concentration, pooled):
    assert pool_group(torch.eye(2), concentration).tolist() == pytest.approx([pooled, pooled], abs=2e-3)


def test_eq_9_weighs_the_groups():
    assert_close(bank("prompts", literal=3, definition=4).prototypes[0], torch.tensor([0.6, 0, 0, 0, 0.8]))


def test_eq_11_is_the_cosine():
    assert_close(bank("prompts").scores(IMAGE), IMAGE[:3])
    assert_close(bank("prompts", temperature=0.1).logits(IMAGE), 10 * IMAGE[:3])


def test_eq_10_to_13_subtract_the_confusers():
    # Sea lists no confusers, so all other classes stand in.
    against = torch.tensor([0.4, (0.8 + 0.2) / 2**0.5, (0.8 + 0.4) / 2**0.5])
    scores = bank("prompts", "confusers", confuser_weight=0.5, margin_weight=0).scores(IMAGE)
    assert_close(scores, IMAGE[:3] - 0.5 * against)


def test_eq_14_and_15_add_the_mean_margin():
    margins = torch.tensor([0.8 - 0.4, ((0.4 - 0.8) + (0.4 - 0.2)) / 2, 0])
    scores = bank("prompts", "confusers", confuser_weight=0, margin_weight=0.5).scores(IMAGE)
    assert_close(scores, IMAGE[:3] + 0.5 * margins)


def test_eq_16_adds_the_log_probability_of_the_parent():
    land = 1 / (1 + math.exp((0.2 - 0.4) / 0.1))
    scores = bank("prompts", "hierarchy", hierarchy_weight=0.5, temperature=0.1).scores(IMAGE)
    assert_close(scores, IMAGE[:3] + 0.5 * torch.tensor([land, land, 1 - land]).log())


def test_without_the_prompt_stage_only_the_name_counts():
    assert_close(bank(definition=4).prototypes, torch.eye(5)[:3])


def test_one_class_has_a_finite_score_at_every_stage():
    alone = Ontology(name="alone", classes=[{"name": "sea", "code": 1}])
    assert_close(bank("prompts", "confusers", "hierarchy", ontology=alone).scores(IMAGE), IMAGE[2:3])
