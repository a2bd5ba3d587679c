"""Colour as a check on words: the model reads rugged hills and deep forest as burnt, whatever their colour."""

from dataclasses import dataclass

from torch import Tensor

from rsmap.encoder import Features
from rsmap.oats import Tensors

SAMPLE = 65_536
BLACK, DARK = 0.1, 0.27  # of white: char lies between them, in the rendering that scenes are brought to
PALEST = 0.35  # in any rendering; a desert's darkest quarter is still sand
NOISE = 0.04  # of white; nearer to the haze than this, ground has no hue
GREENEST, GREENEST_IN_HAZE = -0.1, 0.25  # the log of green over red in char and dead leaves
LIGHT_PENALTY, GREEN_PENALTY = 5.0, 7.0


@dataclass(frozen=True)
class Light(Tensors):
    haze: Tensor
    """(3,) the colour of the scene's darkest ground, which is mostly that of the air above it."""
    dark_level: float

    def against_dark(self, rgb: Tensor) -> Tensor:
        """(n,) log odds against a dark thing on ground of (n, 3) colours, for being bright, black or green."""
        light = rgb.mean(1).maximum(rgb[:, 0]).clamp_min(0.01)  # red sand is not dark, though its mean is
        off = (light / light.clamp(BLACK, self.dark_level)).log().abs()
        # Where forest or water is the darkest ground, taking off the haze takes off its hue too.
        green = (_greenness((rgb - self.haze).relu() + NOISE) - GREENEST).relu()
        return LIGHT_PENALTY * off + GREEN_PENALTY * (green + (_greenness(rgb + 0.01) - GREENEST_IN_HAZE).relu())


def _greenness(rgb: Tensor) -> Tensor:
    return (rgb[:, 1] / rgb[:, 0]).log()


def measure_light(pool: Features) -> Light:
    """In a pale rendering dark things are paler too, so what counts as dark follows a scene's darkest quarter."""
    rgb = pool.colour[..., :3][pool.valid >= pool.valid.max() / 2]
    rgb = rgb[:: -(-len(rgb) // SAMPLE)].float()
    return Light(rgb.quantile(0.01, dim=0), float(rgb.mean(1).quantile(0.25).clamp(DARK, PALEST)))
