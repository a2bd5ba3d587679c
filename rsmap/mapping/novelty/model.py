"""How novel each patch or token is: fitted on a pool, then asked about any patch."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from rsmap.encoder import Features
from rsmap.mapping.layout import Layout
from rsmap.mapping.novelty.examples import Witnesses, fit_witnesses
from rsmap.mapping.novelty.paper import PaperScore, fit_prompts, paper_score, stored_prompts, training_set
from rsmap.mapping.novelty.patches import PatchScore, fit_patch_score, fit_patch_space, joined
from rsmap.mapping.novelty.tokens import TokenScore, fit_token_score
from rsmap.mapping.novelty.words import EmbedText, Words, build_words
from rsmap.mapping.samples import Embed, Shots
from rsmap.oats import PromptBank, Tensors
from rsmap.oats.space import Space
from rsmap.ontology import Ontology
from rsmap.ood.calibration import alarm_score, calibrate
from rsmap.ood.vocabulary import load_vocabulary
from rsmap.profile import Group
from rsmap.settings import Settings

BATCH = 128
GLANCE = 3  # tokens along a side that stand for a patch of the pool


@dataclass(frozen=True)
class NoveltyModel(Tensors):
    layout: Layout
    space: Space
    words: Words
    scorer: PatchScore | TokenScore | PaperScore
    threshold: float
    """On calibrated scores."""
    known: Tensor
    """(pool,) from 1 for an ordinary patch of the pool to 0 for a novel one."""
    witnesses: Witnesses | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)

    @torch.no_grad()
    def score(self, features: Features) -> Tensor:
        """(n, 1, 1) scores of patches, or (n, t, t) of tokens. 0 is the scene's ordinary ground and 1 is novel."""
        return torch.cat([self._score(features[start : start + BATCH]) for start in range(0, len(features), BATCH)])

    def calibrate(self, scores: Tensor) -> Tensor:
        return calibrate(scores)

    def _score(self, features: Features) -> Tensor:
        scores = self.scorer.read(features)
        if self.witnesses:
            scores = scores + self.witnesses.correction(features)
        # A patch at a collar or an edge is partly mirrored filling. Its tokens mind that less than the whole does.
        real = (features.valid.float().mean((1, 2), keepdim=True) / (0.5 if self.layout.fine else 1)).clamp_max(1)
        # Ground is no less novel for lying beside something very plain, so low scores get little say in smoothing.
        return torch.where(scores > 0, real * scores, scores / (1 - 2 * scores))


@torch.no_grad()
def fit_novelty(
    features: Features,
    ontology: Ontology,
    bank: PromptBank,
    embed_text: EmbedText,
    settings: Settings,
    *,
    layout: Layout,
    profile: Group | None = None,
    shots: Shots | None = None,
    embed: Embed | None = None,
) -> NoveltyModel:
    """Fit on a pool's features. `profile` is the group that `learn_novelty` made."""
    words = build_words(load_vocabulary(settings.ood.vocabulary), ontology, bank, embed_text, features)
    return fit_with_words(features, words, bank, settings, layout, profile, shots, embed)


def fit_with_words(
    features: Features,
    words: Words,
    bank: PromptBank,
    settings: Settings,
    layout: Layout,
    profile: Group | None,
    shots: Shots | None,
    embed: Embed | None = None,
) -> NoveltyModel:
    space, options, witnesses = fit_patch_space(features), settings.ood, None
    diagnostics: dict[str, Any] = {"things_outside": len(words.names)}
    if settings.method == "zero-shot":
        options, shots = options.model_copy(update={"sharing": 0.0, "distance_weight": 0.0}), None
    scorer: PatchScore | TokenScore | PaperScore
    if settings.method == "paper":
        examples = training_set(features, bank.logits(features.embedding).softmax(1), shots)
        prompts, rounds = fit_prompts(features, examples, bank, profile, embed, options.paper, settings.seed)
        scorer, diagnostics["self_training"] = paper_score(prompts, features, layout.fine), [*map(asdict, rounds)]
    else:
        if layout.fine:
            scorer = fit_token_score(features, words, layout.overlap, options)
        else:
            scorer = fit_patch_score(features, space, words, shots, _centroids(profile, bank), options)
        if shots:
            witnesses = fit_witnesses(features, shots, scorer.read, space, layout, options.distance_weight)
    alarm = alarm_score(settings.false_alarm)
    model = NoveltyModel(layout, space, words, scorer, float(calibrate(torch.tensor(alarm))), torch.empty(0), witnesses)
    scores = model.score(_glance(features) if isinstance(scorer, TokenScore) else features)
    diagnostics["share_of_pool_novel"] = round(float((scores > alarm).float().mean()), 4)
    return replace(model, known=torch.sigmoid(10 * (alarm - scores)).mean((1, 2)), diagnostics=diagnostics)


@torch.no_grad()
def learn_novelty(
    features: Features,
    probabilities: Tensor,
    bank: PromptBank,
    settings: Settings,
    *,
    profile: Group | None = None,
    shots: Shots | None = None,
    embed: Embed | None = None,
) -> Group:
    """What a profile keeps, from a pool and its (n, C) class probabilities: RS-OOD's prompts, and class centroids."""
    examples = training_set(features, probabilities, shots)
    prompts, _ = fit_prompts(features, examples, bank, profile, embed, settings.ood.paper, settings.seed)
    members = (probabilities > 0.5).float()
    sums, counts = members.T @ joined(features), members.sum(0)
    if shots:
        given = torch.eye(len(counts)).to(sums)[shots.label] * shots.weight[:, None]
        sums, counts = sums + given.T @ joined(shots.features)[shots.patch], counts + given.sum(0)
    centroids = sums / counts[:, None].clamp_min(1e-6)
    if (earlier := _centroids(profile, bank)) is not None:
        centroids = torch.where(counts[:, None] > 0, centroids, earlier)
    return Group({"centroids": centroids.half(), **stored_prompts(prompts)}, bank.fingerprints)


def _glance(features: Features) -> Features:
    """The same patches with a few evenly spread tokens, which is enough to judge each as a whole."""
    step = max(1, features.semantic.shape[1] // GLANCE)
    some = slice(step // 2, None, step)
    return replace(features, semantic=features.semantic[:, some, some], local=features.local[:, some, some])


def _centroids(profile: Group | None, bank: PromptBank) -> Tensor | None:
    if not profile:
        return None
    stored = profile.tensors["centroids"].to(bank.prototypes)
    return torch.cat([stored, torch.zeros_like(stored[:1])])[profile.rows(bank.fingerprints)]
