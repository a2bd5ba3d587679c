"""Settings of novelty scoring."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from rsmap.settings.section import Section


class PaperSettings(Section):
    """RS-OOD as published, which `--method paper` runs."""

    spatial: bool = True
    """Enhance the token map (eq. 4-8)."""
    global_prompts: PositiveInt = 4
    """M of eq. 9."""
    ood_prompts: PositiveInt = 16
    """The generic OOD prompts of section IV-B."""
    noise: NonNegativeFloat = 0.002
    """Sigma of eq. 17-18: the spread of each component of a new prompt."""
    name_weight: NonNegativeFloat = 0.1
    """How much of its class's text embedding a category prompt keeps."""
    score_weights: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.45, 0.45, 0.1)
    """Where alpha, beta and gamma of eq. 12 start."""
    temperature: PositiveFloat = 100.0
    """Tau of eq. 14-15."""
    global_weight: NonNegativeFloat = 1.0
    """Lambda global of eq. 13."""
    category_weight: NonNegativeFloat = 1.0
    """Lambda cat of eq. 13."""
    diversity_weight: NonNegativeFloat = 0.1
    """Lambda div of eq. 13."""
    epochs: NonNegativeInt = 3
    """Passes over the examples."""
    learning_rate: PositiveFloat = 1e-4
    """Of AdamW."""
    batch_size: PositiveInt = 32
    """Examples in one step."""
    rounds: NonNegativeInt = 3
    """The most rounds of self-training; 0 turns it off."""
    max_entropy: PositiveFloat = 1.0
    """Epsilon of eq. 20, in nats."""
    confidence_sigmas: float = 1.0
    """Alpha of eq. 22."""
    min_consistency: float = Field(0.5, ge=0, lt=1)
    """Tau of eq. 23."""
    views: int = Field(2, ge=1, le=7)
    """The flips and turns of eq. 24."""
    candidates: PositiveInt = 128
    """The most patches that one round tries in other views."""
    pseudo_weight: float = Field(0.5, ge=0, lt=1)
    """Beta of eq. 25."""
    anchor_weight: NonNegativeFloat = 0.1
    """Gamma of eq. 25, on the squared distance that the parameters move in a round."""
    drift_components: PositiveInt = 3
    """K of eq. 26."""
    drift_sigmas: float = 2.0
    """The standard deviations of eq. 28."""


class OodSettings(Section):
    """Novelty scoring."""

    vocabulary: str | None = None
    """A YAML file of things outside the ontology, in place of the bundled one."""
    neighbours: PositiveInt = 10
    """The look-alikes in the pool with which a patch shares its evidence."""
    sharing: float = Field(0.7, ge=0, lt=1)
    """How much of the evidence for a patch or token comes from its look-alikes."""
    distance_weight: NonNegativeFloat = 1.0
    """The say of the distance from known ground, against that of the vocabulary."""
    claim: float = Field(0.4, gt=0, le=1)
    """The most of the pool that the classes together take as their own on the strength of their wording."""
    paper: PaperSettings = PaperSettings()
