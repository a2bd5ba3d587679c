"""Curves that bring reflectance, 8-bit renderings and unknown values towards one look.

That look is EuroSAT's: top-of-atmosphere reflectance, with 0 to 0.275 shown as 1 to 255.
"""

from dataclasses import replace

import numpy as np

from rsmap.scene.frame import Floats
from rsmap.scene.tone import KNEE, Tone, unchanged

WHITE_REFLECTANCE = 0.275
# A clear atmosphere in red, green and blue: top = path + transmission * surface.
PATH_REFLECTANCE = np.array([0.022, 0.040, 0.065])
TRANSMISSION = np.array([0.88, 0.82, 0.78])
DARKEST_BYTES = np.array([26.0, 46.0, 68.0])
"""Clear water and deep shade, as that look shows them."""
SATELLITE_METRES = 8.0
MAX_GAIN = 4.0


def darkest(values: Floats) -> Floats:
    return np.percentile(values, 1, axis=1)


def expose_reflectance(reflectance: Floats, surface: bool | None) -> tuple[Tone, str]:
    """A curve in units of reflectance. Unless `surface` says so, the darkest blue shows whether haze was removed."""
    count = len(reflectance)
    if surface is None and count == 3:
        haze = round(float(np.interp(darkest(reflectance)[2], [0.035, 0.055], [1, 0])), 1)
    else:
        haze = float(bool(surface) and count == 3)
    path, transmission = haze * PATH_REFLECTANCE[:count], 1 - haze * (1 - TRANSMISSION[:count])
    # Where even the darker ground is bright, as in desert or snow, the whole scene is exposed less.
    shade = np.percentile((path[:, None] + transmission[:, None] * reflectance).max(axis=0), 10)
    white = max(WHITE_REFLECTANCE, round(float(shade) / KNEE, 2))
    tone = _keep_highlights(_tone(-path / transmission, (white - path) / transmission), reflectance)
    notes = ["surface reflectance, given a clear sky's haze" if haze else "shown as top of atmosphere"]
    notes += [f"bright ground: white at {white:g}"] * (white > WHITE_REFLECTANCE)
    notes += ["highlights compressed"] * (tone.top > 1)
    return tone, ", ".join(notes)


def expose_bytes(values: Floats, pixel_size: float | None) -> tuple[Tone, str]:
    """Leave 8-bit colour alone unless it is plainly too dark or too hazy."""
    count, dark = len(values), darkest(values)
    low, median, high = np.percentile(values.mean(axis=0), [1, 50, 99.5])
    from_space = count == 3 and pixel_size is not None and pixel_size >= SATELLITE_METRES
    # Sea and forest are dark in any rendering, but seen through air their blue is never this low.
    if from_space and median < 75 and dark[2] < 50:
        has_haze = dark[2] > dark[1] > dark[0] and dark[2] > 1.5 * dark[0] and dark[2] > 12
        # Corrected imagery may keep some haze over its darkest ground, but then its plants are greener than blue.
        has_haze = has_haze and np.mean(values[1] > 1.1 * values[2]) < 0.1
        gain = float(np.clip(DARKEST_BYTES[2] / dark[2] if has_haze else 110 / max(high, 1), 1, MAX_GAIN))
        tone = _through(dark, np.maximum(DARKEST_BYTES, dark * gain), 255 / gain)
        return _keep_highlights(tone, values) if gain > 1 else tone, "a dark 8-bit rendering, brightened"
    if not from_space and high < 80 and high > 1.6 * low:
        gain = min(160 / high, MAX_GAIN)
        return _tone(np.zeros(count), np.full(count, 255 / gain)), "dark 8-bit imagery, brightened"
    # Sand is bright too, but its shade is red, and cloud or ice alone has nothing to uncover.
    if count == 3 and 85 < dark.min() < 170 and dark[2] >= dark[0] and high - low > 30 and median < 200:
        target = np.maximum(DARKEST_BYTES if from_space else 40, 255 - 2 * (255 - dark))
        return _through(dark, target, 255), "a hazy 8-bit rendering, haze removed"
    return unchanged(count), "8-bit colour, unchanged"


def stretch(values: Floats) -> Tone:
    """One line for all bands, which keeps their balance. Black rises only as far as the scene varies."""
    low, median, high = np.percentile(values.mean(axis=0), [2, 50, 98])
    floor = float(darkest(values).min())
    black = min(0.8 * floor, 2 * (high - low)) if floor > 0 else floor
    span = float(np.clip((high - black) / 0.85, (median - black) / 0.55, (median - black) / 0.3)) or 1.0
    return _keep_highlights(_tone(np.full(len(values), black), np.full(len(values), black + span)), values)


def _through(dark: Floats, target: Floats, white: float) -> Tone:
    """The lines that show `dark` as the bytes `target`, and `white` as 255."""
    per_level = np.maximum(white - dark, 1) / np.maximum(255 - target, 1)
    return _tone(dark - (target - 1) * per_level, np.full(len(dark), white))


def _keep_highlights(tone: Tone, values: Floats) -> Tone:
    """Bend the curve if more than a twentieth of the scene would clip."""
    common, rare = np.percentile(tone.brightness(values).max(axis=0), [95, 99.5])
    return replace(tone, top=round(float(min(rare, 2 * common)), 1)) if common > 1.05 else tone


def _tone(black: Floats, white: Floats) -> Tone:
    return Tone(tuple(black.tolist()), tuple(white.tolist()))
