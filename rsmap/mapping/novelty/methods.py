"""Every way of scoring novelty, side by side, for `rsmap evaluate`."""

from functools import partial

import torch
from torch import Tensor

from rsmap.encoder import Features
from rsmap.mapping.layout import Layout
from rsmap.mapping.novelty.model import fit_with_words
from rsmap.mapping.novelty.paper import fit_prompts, maps_of, training_set
from rsmap.mapping.novelty.words import EmbedText, build_words
from rsmap.mapping.samples import Embed, Shots
from rsmap.oats import PromptBank, build_bank
from rsmap.ontology import Ontology
from rsmap.ood.baselines import baseline_scores
from rsmap.ood.selftraining import BATCH
from rsmap.ood.vocabulary import load_vocabulary
from rsmap.profile import Group
from rsmap.settings import Settings

ABLATION: dict[str, dict[str, bool | int]] = {
    "OOD prompts": {"spatial": False, "rounds": 0},
    "OOD prompts + spatial": {"spatial": True, "rounds": 0},
    "RS-OOD": {},
}
"""The paper's table II, after its first row, the bare model, which is MSP here."""


@torch.no_grad()
def compare_novelty(
    features: Features,
    ontology: Ontology,
    bank: PromptBank,
    embed_text: EmbedText,
    settings: Settings,
    *,
    whole: Ontology,
    profile: Group | None = None,
    shots: Shots | None = None,
    embed: Embed | None = None,
) -> dict[str, Tensor]:
    """Each method's (n,) scores of the pool, higher for more novel. `whole` has the withheld classes too."""
    paper = settings.ood.paper
    batches = [features[start : start + BATCH] for start in range(0, len(features), BATCH)]
    examples = training_set(features, bank.logits(features.embedding).softmax(1), shots)
    ablation = {}
    for name, change in ABLATION.items():
        prompts, _ = fit_prompts(
            features, examples, bank, profile, embed, paper.model_copy(update=change), settings.seed
        )
        ablation[name] = torch.cat([prompts(maps_of(batch)) for batch in batches])
    pooled = torch.cat([prompts.enhance(maps_of(batch))[1] for batch in batches])
    trained = baseline_scores(pooled, prompts.units()[1], paper.temperature)

    vocabulary = load_vocabulary(settings.ood.vocabulary)
    words = build_words(vocabulary, ontology, bank, embed_text, features)
    wordings = {"default, nothing outside named": words.naming(())}
    if whole.names != ontology.names:
        unrelated = build_words(vocabulary, whole, build_bank(whole, embed_text, settings), embed_text, features).names
        wordings["default, withheld not named"] = words.naming(unrelated)
    wordings["default"] = words
    default = settings.model_copy(update={"method": "full"})
    fit = partial(fit_with_words, bank=bank, settings=default, layout=Layout(False), profile=profile, shots=shots)
    return {
        **baseline_scores(features.embedding, bank.prototypes, paper.temperature),
        **{f"{name} + RS-OOD": scores for name, scores in trained.items()},
        **ablation,
        **{name: fit(features, wording).score(features).flatten() for name, wording in wordings.items()},
    }
