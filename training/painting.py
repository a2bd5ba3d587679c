"""Cover that the open data lacks, painted: calm water, cloud, snow and desert. Pictures are (h, w, 3) in 0..1."""

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.float64]
WATERS = [
    (10, 14, 12),
    (25, 45, 70),
    (20, 45, 30),
    (55, 65, 70),
    (40, 115, 125),
    (115, 110, 95),
    (15, 30, 60),
    (70, 90, 80),
]
SANDS = [(225, 195, 150), (205, 150, 105), (235, 220, 200), (170, 140, 115), (200, 185, 160), (150, 110, 90)]


def noise(side: int, roughness: float, rng: np.random.Generator) -> Picture:
    """A standardised random field whose amplitude falls with frequency to this power."""
    frequency = np.hypot(np.fft.fftfreq(2 * side)[:, None], np.fft.rfftfreq(2 * side)) + 0.5 / side
    field = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(2 * side,) * 2)) / frequency**roughness)[:side, :side]
    standardised: Picture = (field - field.mean()) / field.std()
    return standardised


def water(side: int, rng: np.random.Generator) -> Picture:
    colour = np.array(WATERS[rng.integers(len(WATERS))]) / 255 * rng.uniform(0.85, 1.15, 3)
    swell, glint = noise(side, 2.2, rng)[..., None], rng.normal(size=(side, side, 1))
    return colour * (1 + rng.uniform(0, 0.06) * swell) + rng.uniform(0, 0.008) * glint


def cloud(ground: Picture, rng: np.random.Generator) -> tuple[Picture, Picture]:
    """The ground under cloud and its shadow, and the cloud's opacity."""
    side = len(ground)
    depth = noise(side, rng.uniform(1.7, 2.3), rng) + rng.uniform(-0.5, 1.8)
    opacity = np.clip(depth / rng.uniform(0.6, 2), 0, rng.uniform(0.75, 1))
    shaded = ground * (1 - 0.45 * np.roll(opacity, rng.integers(-side // 4, side // 4, 2), (0, 1))[..., None])
    top = rng.uniform(0.75, 1.15) + rng.uniform(0.01, 0.07) * noise(side, 2, rng)[..., None]
    return shaded + opacity[..., None] * (top * (0.98, 0.98, 1) - shaded), opacity


def snow(ground: Picture, rng: np.random.Generator) -> Picture:
    """White with the ground's own relief, and blue in the shade."""
    light = np.clip(rng.uniform(0.85, 1.1) + rng.uniform(0.1, 0.28) * _relief(ground), 0.25, 1)
    return light ** np.array([1.25, 1.0, 0.6])


def desert(ground: Picture, rng: np.random.Generator) -> Picture:
    """Sand with the ground's own relief."""
    colour = np.array(SANDS[rng.integers(len(SANDS))]) / 255
    return colour * (1 + rng.uniform(0.02, 0.13) * _relief(ground) + 0.03 * noise(len(ground), 2, rng)[..., None])


def _relief(ground: Picture) -> Picture:
    brightness = ground.mean(2, keepdims=True)
    relief: Picture = (brightness - brightness.mean()) / (brightness.std() + 1e-6)
    return relief
