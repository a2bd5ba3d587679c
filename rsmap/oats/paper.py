"""The paper's stages after view fusion, chained in its order and fitted on the pool."""

from dataclasses import dataclass, replace

from torch import Tensor

from rsmap.oats.alignment import align, fit_alignment
from rsmap.oats.bank import PromptBank
from rsmap.oats.ensemble import Ensemble, fit_ensemble
from rsmap.oats.experts import rerank
from rsmap.oats.refinement import Refinement, balancing_bias, refine
from rsmap.oats.support import adapt_prototypes, support_sets
from rsmap.oats.tensors import Affine, Tensors
from rsmap.settings.oats import OatsSettings, Stage


@dataclass(frozen=True)
class PaperModel(Tensors):
    """A stage that is None is off; with all of them off, this is the zero-shot classifier."""

    bank: PromptBank
    settings: OatsSettings
    alignment: Tensor | None = None
    refinement: Refinement | None = None
    adapted: Affine | None = None
    experts: Affine | None = None
    ensemble: Ensemble | None = None

    def probabilities(self, embeddings: Tensor) -> Tensor:
        """(n, D) unit embeddings give (n, C) probabilities."""
        if self.alignment is not None:
            embeddings = align(embeddings, self.alignment)
        logits = self.bank.logits(embeddings)
        if self.refinement:
            scores = self.refinement.scores(self.bank.scores(embeddings), embeddings)
            logits = scores / self.settings.refinement.temperature
        if self.adapted:
            logits = logits.lerp(self.adapted.logits(embeddings), self.settings.support.score_weight)
        result = logits.softmax(1)
        if self.experts:
            groups, shortlist = self.bank.ambiguity_groups, self.settings.support.shortlist
            result = rerank(result, self.experts.logits(embeddings), groups, shortlist)
        return self.ensemble.combine(embeddings, result) if self.ensemble else result


def fit_paper(
    embeddings: Tensor,
    weights: Tensor,
    examples: tuple[Tensor, Tensor],
    bank: PromptBank,
    stages: tuple[Stage, ...],
    settings: OatsSettings,
) -> PaperModel:
    """Fit each stage on the output of those before it. `examples` are (m, D) embeddings and (m, C) labels."""
    model, aligned, (shots, labels) = PaperModel(bank, settings), embeddings, examples

    def balanced(directions: Tensor) -> Affine:
        # Prototypes of unequal support lie at unequal distances from all patches; eq. 29 takes that out.
        directions = directions / settings.refinement.temperature
        return Affine(directions, balancing_bias(aligned @ directions.T, weights, settings.refinement.rounds))

    if "alignment" in stages:
        operator = fit_alignment(embeddings, settings.alignment)
        aligned, shots = align(embeddings, operator), align(shots, operator)
        bank = replace(
            bank,
            prototypes=align(bank.prototypes, operator),
            directions=align(bank.directions, operator) * bank.directions.norm(dim=1, keepdim=True),
            parents=align(bank.parents, operator),
        )
        model = replace(model, bank=bank, alignment=operator)
    adapted = bank.prototypes
    if "refinement" in stages:
        anchors = settings.refinement.text_anchor * bank.prototypes + labels.T @ shots
        model = replace(model, refinement=refine(aligned, bank.scores(aligned), anchors, weights, settings.refinement))
    if "support" in stages:
        support = support_sets(model.probabilities(embeddings), settings.support.share) * weights[:, None]
        adapted = adapt_prototypes(bank.prototypes, aligned, support, bank.confusers, settings.support)
        model = replace(model, adapted=balanced(adapted))
    if "experts" in stages:
        centres = model.refinement.prototypes if model.refinement else bank.prototypes
        model = replace(model, experts=balanced(adapted + settings.support.expert_weight * centres))
    if "ensemble" in stages:
        model = replace(model, ensemble=fit_ensemble(aligned, model.probabilities(embeddings), settings.ensemble))
    return model
