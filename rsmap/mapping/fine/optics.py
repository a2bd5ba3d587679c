"""What light says of water, snow and cloud, whatever the model makes of their shapes."""

from dataclasses import dataclass

from torch import Tensor

from rsmap.encoder import Features
from rsmap.mapping.layout import Canvas
from rsmap.ontology import Ontology

# Whole names only: infrared does not tell a river from the sea, and a cloud forest is not white.
WATER = {"water", "open water", "surface water", "water body", "water bodies"}
WHITE = {"cloud", "clouds", "snow", "snow and ice", "snow/ice", "ice and snow", "glacier"}
INFRARED_SAY = 0.9
PALE, DARKNESS_PENALTY = 0.4, 15.0


@dataclass(frozen=True)
class Optics:
    """Class indices."""

    water: int | None = None
    white: tuple[int, ...] = ()

    def darken(self, logits: Tensor, features: Features, canvas: Canvas) -> Tensor:
        """The model takes bare ridges for snow and calm water for haze. Both must be pale in every colour."""
        darkness = (PALE - canvas.cells(features.colour[..., :3].amin(-1)).float()).relu()
        for index in self.white:
            logits[..., index] -= DARKNESS_PENALTY * darkness
        return logits

    def flood(self, probabilities: Tensor, features: Features, canvas: Canvas) -> Tensor:
        """Muddy water on fields looks like fields. Where infrared shows water, that outweighs all that is visible."""
        if self.water is not None:
            say = INFRARED_SAY * canvas.cells(features.water).float()
            probabilities *= 1 - say[..., None]
            probabilities[..., self.water] += say
        return probabilities


def optics_of(ontology: Ontology) -> Optics:
    names = [name.lower().replace("_", " ") for name in ontology.names]
    water = next((index for index, name in enumerate(names) if name in WATER), None)
    return Optics(water, tuple(index for index, name in enumerate(names) if name in WHITE))
