"""One curve for the whole scene, from stored values to 8-bit colour."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.scene.frame import Bytes

KNEE = 0.7
"""Up to this brightness the curve is a straight line."""
STEPS = 254 * 257
"""Floats are looked up in so many steps. An odd number of them to a level rounds as whole numbers do."""


@dataclass(frozen=True)
class Tone:
    """Per band, `black` shows as 1 and `white` as 255. With `top` above 1, highlights up to it are compressed."""

    black: tuple[float, ...]
    white: tuple[float, ...]
    top: float = 1.0

    def describe(self) -> dict[str, Any]:
        # Adding 0 turns -0.0 into 0.0.
        black, white = ([float(f"{value:.6g}") + 0 for value in end] for end in (self.black, self.white))
        return {"black": black, "white": white, "highlights": self.top}

    def brightness(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Values (bands, n) on the straight line, where black is 0 and white is 1."""
        black, white = np.array(self.black)[:, None], np.array(self.white)[:, None]
        brightness: NDArray[np.float64] = (values - black) / (white - black)
        return brightness

    def render(self, bands: list[NDArray[Any]]) -> Bytes:
        """Colour (3, h, w) from three bands or one."""
        rgb = np.empty((3, *bands[0].shape), np.uint8)
        for out, values, black, white in zip(rgb, bands, self.black, self.white, strict=False):
            if values.dtype == np.uint8 and (black, white, self.top) == (1, 255, 1):
                out[:] = values
            elif values.dtype.kind in "iu" and values.itemsize <= 2:
                _look_up(_table(values.dtype.str, black, white, self.top), values.view(f"u{values.itemsize}"), out)
            else:
                # Unlike `clip`, these turn NaN into black.
                steps = np.fmin(np.fmax(values, black), black + (white - black) * self.top) - black
                steps *= STEPS / (white - black) / self.top
                steps += 0.5
                _look_up(_table("u2", 0, STEPS / self.top, self.top), steps.astype(np.uint16), out)
        rgb[len(bands) :] = rgb[0]
        return rgb


def unchanged(count: int) -> Tone:
    return Tone((1.0,) * count, (255.0,) * count)


def _look_up(table: Bytes, values: NDArray[Any], out: Bytes) -> None:
    # `take` widens its indices to 64 bits; in slices, that copy stays in the processor's cache.
    step = max(1, (1 << 17) // values.shape[1])
    for row in range(0, len(values), step):
        table.take(values[row : row + step], out=out[row : row + step], mode="wrap")


@lru_cache(maxsize=32)
def _table(dtype: str, black: float, white: float, top: float) -> Bytes:
    size = np.dtype(dtype).itemsize
    stored = np.arange(1 << 8 * size, dtype=f"u{size}").view(dtype)
    brightness = np.clip((stored.astype(np.float64) - black) / (white - black), 0, top)
    if top > 1:
        power = math.log(1 / KNEE) / math.log(top / KNEE)
        brightness = np.minimum(brightness, KNEE * (brightness / KNEE) ** power)
    table: Bytes = np.rint(1 + 254 * brightness).astype(np.uint8)
    return table
