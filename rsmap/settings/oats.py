"""Settings of OATS-RS classification. The paper gives no values; its symbols are in the descriptions."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from rsmap.settings.section import Section

Share = Annotated[float, Field(ge=0, le=1)]
PaperStage = Literal[
    "prompts", "confusers", "hierarchy", "views", "alignment", "refinement", "support", "experts", "ensemble"
]
Stage = Literal[PaperStage, "self-training", "appearance"]


class PromptSettings(Section):
    """The weight w_g of each prompt group, and the scores built on them (eq. 5-16)."""

    literal: PositiveFloat = 1.0
    scene: NonNegativeFloat = 0.5
    definition: NonNegativeFloat = 3.0
    context: NonNegativeFloat = 0.25
    geometry: NonNegativeFloat = 0.25
    signature: NonNegativeFloat = 0.5
    contrastive: NonNegativeFloat = 0.1
    pairwise: NonNegativeFloat = 0.1
    parent: NonNegativeFloat = 0.1
    concentration: PositiveFloat = 5.0
    """tau_g: small pools a group's prompts like a mean, large like a maximum."""
    confuser_weight: NonNegativeFloat = 0.02
    """lambda_neg"""
    margin_weight: NonNegativeFloat = 0.1
    """lambda_rel"""
    hierarchy_weight: NonNegativeFloat = 0.001
    """lambda_h"""
    temperature: PositiveFloat = 0.01
    """Turns cosines into logits."""


class ViewSettings(Section):
    """Adaptive multi-view fusion (eq. 17-20)."""

    count: int = Field(4, ge=1, le=8)
    """M, the views of each patch under the paper's method and at best quality."""
    budget: Share = 0.1
    """At balanced quality, the largest share of the patches, the least confident, that gets a second view."""
    doubt: Share = 0.7
    """At balanced quality, a patch that is this confident gets no second view."""
    confidence_weight: NonNegativeFloat = 1.0
    """alpha_1"""
    margin_weight: NonNegativeFloat = 1.0
    """alpha_2"""
    agreement_weight: NonNegativeFloat = 1.0
    """alpha_3"""
    entropy_weight: NonNegativeFloat = 0.5
    """alpha_4"""
    temperature: PositiveFloat = 2.0
    """tau_v"""


class AlignmentSettings(Section):
    """Shrinkage alignment (eq. 21-24)."""

    shrinkage: float = Field(0.5, gt=0, le=1)
    """rho"""
    power: Share = 0.25
    """p"""
    blend: Share = 0.3
    """beta"""


class RefinementSettings(Section):
    """Balanced transductive refinement (eq. 25-29, 65)."""

    rounds: PositiveInt = 10
    temperature: PositiveFloat = 0.01
    """tau_a"""
    sharpness: PositiveFloat = 2.0
    """gamma"""
    blend: Share = 0.1
    """eta"""
    bias_step: float = Field(1.0, gt=0, le=1)
    """xi, in units of tau_a"""
    text_anchor: PositiveFloat = 1.0
    """lambda_mu"""


class SupportSettings(Section):
    """Prompt adaptation from confident patches, and the experts that use it (eq. 30-35)."""

    share: float = Field(0.5, gt=0, le=1)
    """Sets tau_c: this share of each class's patches, the most confident, is its support."""
    blend: Share = 0.5
    """alpha"""
    confuser_weight: Share = 0.02
    """zeta"""
    score_weight: Share = 0.3
    """The share of the score that comes from the adapted prototypes."""
    expert_weight: NonNegativeFloat = 1.0
    """lambda_g"""
    shortlist: int = Field(3, ge=2)
    """K: an expert acts where two of the best K classes lie in its group."""


class EnsembleSettings(Section):
    """The ensemble of base, density and graph candidates (eq. 36-37)."""

    neighbours: PositiveInt = 10
    confidence_weight: NonNegativeFloat = 1.0
    """beta_1"""
    margin_weight: NonNegativeFloat = 1.0
    """beta_2"""
    entropy_weight: NonNegativeFloat = 1.0
    """beta_3"""
    agreement_weight: NonNegativeFloat = 4.0
    """beta_4"""
    prior_weight: NonNegativeFloat = 1.0
    """beta_5"""


class Evidence(Section):
    """How much each source counts towards a patch's logits."""

    anchor: NonNegativeFloat
    """The text and the profile."""
    discriminant: NonNegativeFloat
    """The distance to each class's mean in the pool."""
    graph: NonNegativeFloat
    """The classes of the most similar patches."""
    shares: NonNegativeFloat = 0.0
    """The log of each class's share of the pool."""


class ExampleSettings(Section):
    """How examples of whole patches count."""

    count: PositiveFloat = 5.0
    """The pool patches that one example counts for."""
    discriminant_weight: NonNegativeFloat = 0.5
    """In the anchor, against 1 for the text."""
    ridge: PositiveFloat = 1.5
    """Of the discriminant, in units of the mean variance."""
    regression_weight: NonNegativeFloat = 12.0
    """The logits that a patch gains by being just like a class's examples."""
    regression_ridge: PositiveFloat = 0.3


class SelfTrainingSettings(Section):
    """The refinement of the full method."""

    dimensions: PositiveInt = 192
    appearance_weight: NonNegativeFloat = 1.3
    """Of the earlier layers together, against 1 for the embedding."""
    ridge: PositiveFloat = 0.5
    """Added to the within-class covariance, in units of the mean variance."""
    neighbours: PositiveInt = 15
    anchor_sharing: Share = 0.5
    """While assigning the pool under its own shares, the part of a patch's anchor that comes from its neighbours."""
    rounds: PositiveInt = 25
    half_trust: PositiveFloat = 8.0
    """The patches a class at which what the pool says counts half."""
    uniform: Evidence = Evidence(anchor=0.7, discriminant=0.4, graph=0.3)
    """While assigning the pool under equal shares."""
    scene: Evidence = Evidence(anchor=0.9, discriminant=0.5, graph=1.0, shares=1.0)
    """While assigning the pool under its own shares."""
    final: Evidence = Evidence(anchor=0.5, discriminant=0.11, graph=0.6, shares=0.3)
    """When scoring. Softer than the others, so that confidence is a probability."""
    hedge: Share = 0.2
    """Under the scene's own shares, the chance that the pool misleads: this much probability follows the anchor."""
    uniform_hedge: Share = 0.03
    """The same under equal shares, which keep most classes from being misnamed."""
    profile_weight: NonNegativeFloat = 0.35
    """Of the profile's discriminant in the anchor, against 1 for the text."""
    examples: ExampleSettings = ExampleSettings()


class OatsSettings(Section):
    """OATS-RS classification."""

    stages: tuple[Stage, ...] | None = None
    """Run only these stages. By default those of the method."""
    prompts: PromptSettings = PromptSettings()
    views: ViewSettings = ViewSettings()
    alignment: AlignmentSettings = AlignmentSettings()
    refinement: RefinementSettings = RefinementSettings()
    support: SupportSettings = SupportSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
    self_training: SelfTrainingSettings = SelfTrainingSettings()
