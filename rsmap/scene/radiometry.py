"""What the stored values mean, and so which curve makes them look like the imagery that the model knows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.errors import UsageError
from rsmap.scene.bands import Choice
from rsmap.scene.exposure import darkest, expose_bytes, expose_reflectance, stretch
from rsmap.scene.naming import surface_in
from rsmap.scene.product import Product
from rsmap.scene.sensors import LANDSAT_SURFACE, LANDSAT_TOP, TEN_THOUSANDTHS, Scaling, Sensor
from rsmap.scene.tone import Tone

SENTINEL_OFFSET = -0.1
LEAST_HAZE = 0.075
"""Blue reflectance over dark ground, seen from space."""
LEAST_REFLECTANCE = -0.02
"""Atmospheric correction overshoots over water and shadow, but not by more than this."""


@dataclass(frozen=True)
class Radiometry:
    tone: Tone
    evidence: str
    scalings: tuple[Scaling, ...] = ()
    """Of each band, if the values are reflectance."""


def choose_radiometry(
    product: Product, choice: Choice, sample: NDArray[Any], pixel_size: float | None, given_range: str | None
) -> Radiometry:
    """Decide from metadata and from `sample`, valid values (bands, n) from all over the scene."""
    count, values = len(sample), sample.astype(np.float64)
    if given_range:
        low, high = parse_range(given_range)
        return Radiometry(Tone((low,) * count, (high,) * count), "--range")
    from_product = choice.bands[0].scaling is not None
    if sample.dtype == np.uint8 and not from_product:
        return Radiometry(*expose_bytes(values, pixel_size))

    surface = surface_in(product.clues) if product.surface is None else product.surface
    scalings, evidence = _declared(choice, values)
    high = np.percentile(values, 99.9)
    if not scalings and values.min() >= 0 and values.max() <= 255 and high > 2:
        tone, exposure = expose_bytes(values, pixel_size)
        return Radiometry(tone, f"0..255 stored as {sample.dtype}; {exposure}")
    if not scalings:
        guess, evidence = _guess(choice.sensor, surface, values, pixel_size)
        scalings = [guess] * count if guess else []
    if not scalings:
        return Radiometry(stretch(values), f"{sample.dtype} values of unknown scale: one stretch for all bands")

    scale, offset = np.array(scalings).T
    may_add_1000 = choice.sensor.may_add_1000 if choice.sensor else np.allclose(scale, TEN_THOUSANDTHS[0])
    if may_add_1000 and not product.scaling_is_sure and count == 3:
        offset, verdict = _check_offset(values * scale[:, None], offset)
        evidence += verdict
    tone, exposure = expose_reflectance(values * scale[:, None] + offset[:, None], surface)
    black, white = (tuple(((np.array(end) - offset) / scale).tolist()) for end in (tone.black, tone.white))
    settled = tuple(zip(scale.tolist(), offset.tolist(), strict=True))
    return Radiometry(replace(tone, black=black, white=white), f"{evidence}; {exposure}", settled)


def parse_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        low = high = 0.0
    if not (low < high and np.isfinite(high - low)):
        raise UsageError(f"--range {text}: give the values for black and white as LOW,HIGH, such as 0,3000")
    return low, high


def _declared(choice: Choice, values: NDArray[np.float64]) -> tuple[list[Scaling], str]:
    """The scaling in metadata or tags, provided that it turns these values into reflectance."""
    from_product = [band.scaling for band in choice.bands if band.scaling]
    from_tags = [(band.header.scale, band.header.offset) for band in choice.bands if band.header.scale != 1]
    for scalings, origin in ((from_product, "the product's metadata"), (from_tags, "the scale tags")):
        if len(scalings) == len(values):
            scale, offset = scalings[0]
            # Some tools state the offset in stored units.
            if offset == -1000:
                scalings = [(scale, offset * scale)] * len(values)
            if 0.003 < np.percentile(values, 90) * scale < 1.7 and abs(scalings[0][1]) < 1:
                return scalings, f"reflectance by {origin} (x {scale:g})"
    return [], ""


def _guess(
    sensor: Sensor | None, surface: bool | None, values: NDArray[np.float64], pixel_size: float | None
) -> tuple[Scaling | None, str]:
    low, median, high = np.percentile(values, [1, 50, 99])
    if high <= 2:
        # A picture scaled to 0..1 is far brighter than the ground, and only a satellite's has reflectance.
        is_picture = not sensor and values.min() >= 0 and values.max() <= 1 and median > 0.25
        return (None, "") if is_picture else ((1.0, 0.0), "reflectance as floats")
    is_landsat = sensor.scaling == LANDSAT_SURFACE if sensor else pixel_size is not None and 25 < pixel_size < 35
    if is_landsat and low > 5000:
        if surface is False or (surface is None and _is_landsat_top(values)):
            # These values still darken with a low sun, which the haze over the darkest ground gives away.
            scale, offset = LANDSAT_TOP
            gain = round(float(np.clip(LEAST_HAZE / max(darkest(values)[-1] * scale + offset, 0.01), 1, 2)), 1)
            return (scale * gain, offset * gain), f"Landsat level 1 scaling by the values, x {gain:g} for the sun"
        return LANDSAT_SURFACE, "Landsat Collection 2 level 2 scaling, by the values"
    if sensor and sensor.name == "planetscope" and not surface:
        return None, ""
    from_space = sensor.scaling is not None if sensor else pixel_size is not None and 8 <= pixel_size <= 65
    if from_space and 50 < median < (12_000 if sensor else 5000) and high < 20_000:
        origin = sensor.name if sensor else "the pixel size and the values"
        return TEN_THOUSANDTHS, f"reflectance x 10000, by {origin}"
    return None, ""


def _is_landsat_top(values: NDArray[np.float64]) -> bool:
    """Read as level 2, the darkest ground of level 1 has negative red, or is far bluer than any ground."""
    dark = darkest(values) * LANDSAT_SURFACE[0] + LANDSAT_SURFACE[1]
    return bool(dark[0] < -0.01 or dark[-1] - dark[0] > 0.025)


def _check_offset(scaled: NDArray[np.float64], declared: NDArray[np.float64]) -> tuple[NDArray[np.float64], str]:
    """Sentinel-2 adds 1000 to newer products. Tags may omit that, or declare it after it was removed."""
    red, green, blue = dark = darkest(scaled) + SENTINEL_OFFSET
    none = np.zeros(3)
    if dark.min() < LEAST_REFLECTANCE:
        return none, ", the declared offset ignored: dark ground would be negative" if declared.any() else ", no offset"
    if declared.any():
        return declared, f", offset {declared[0]:g} as declared"
    # Haze without an offset can be as bright, but it leaves much blue over no red.
    is_haze = red < 0.012 and blue - red > 0.03
    # Water, plants and shadow are dark and not red. Sand and snow say nothing.
    if not is_haze and red < 0.08 and red < max(green, blue) + 0.015:
        return none + SENTINEL_OFFSET, ", +1000 offset removed: the darkest ground lies just above 1000"
    return none, ", no offset declared, and no dark ground to show one"
