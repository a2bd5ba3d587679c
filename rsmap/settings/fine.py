"""Settings of fine detail and of smoothing. docs/fine.md explains each step."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from rsmap.settings.section import Section


class FineSettings(Section):
    """Fine detail."""

    context: NonNegativeFloat = 0.15
    """The weight of the patch's OATS result in its cells, for an ontology of fine detail."""
    consensus: float = Field(0.85, ge=0, le=1)
    """The share of a cell's evidence that comes from the cells in the scene that look like it."""
    contrast: NonNegativeFloat = 0.6
    """How far a cell's departure from the scene's mean evidence is enlarged."""
    rounds: int = Field(4, ge=0, le=64)
    """Of smoothing along the imagery's edges; each reaches one cell farther."""
    example_noise: PositiveFloat = 0.05
    """How loosely the map may fit an example."""
    review_spots: int = Field(20, ge=0, le=500)
    """The places that review.gpkg asks a label for."""
