"""Telling a panchromatic image from the other things that fill one band: elevation, indices, class maps."""

import re

import numpy as np

from rsmap.errors import SceneError
from rsmap.scene.product import Band
from rsmap.scene.sensors import band_key
from rsmap.scene.survey import Survey

NOT_IMAGERY = re.compile(
    r"(?<![a-z])(dem|dsm|dtm|srtm|elevation|height|slope|hillshade|nd[vwbs]i|evi|scl|qa|vv|vh|hh|hv|temperature)(?![a-z])"
)
LENGTH_UNITS = ("m", "metre", "meter", "metres", "meters", "ft", "foot", "feet")
LEAST_GREY_LEVELS = 24
CLOSE_UP = 256
LEAST_ROUGHNESS = 0.05
"""The mean second difference of neighbours, as a share of the standard deviation."""


def refuse_by_header(band: Band, label: str) -> None:
    if band.header.colour == "palette":
        raise SceneError(f"{label} is a map with a colour palette, not imagery; give the imagery itself")
    words = f"{band.name} {band.raster.name}".lower()
    if found := NOT_IMAGERY.search(words):
        raise _refusal(label, f"is named {found[0]!r}")
    if band.header.unit.lower() in LENGTH_UNITS:
        raise _refusal(label, f"is in {band.header.unit}")
    if band.header.dtype not in ("uint8", "uint16") and band_key(words) != "pan":
        raise _refusal(label, f"holds {band.header.dtype} values, as elevation and indices do")


def refuse_by_values(sample: Survey, label: str) -> None:
    values = sample.values[0, sample.valid]
    levels = len(np.unique(values))
    if levels < LEAST_GREY_LEVELS and values.size > 100 * levels:
        raise _refusal(label, f"has only {levels} values, like a class map or a mask")
    rows, cols = (
        np.arange(max(0, (side - CLOSE_UP) // 2), min(side, (side + CLOSE_UP) // 2))
        for side in sample.imagery.layers[0].shape
    )
    (band,), valid = sample.imagery.read(rows, cols, 1)
    whole = valid[:, :-2] & valid[:, 1:-1] & valid[:, 2:]
    if whole.any():
        slope = np.diff(np.where(valid, band, 0).astype(np.float64))
        bend = np.abs(np.diff(slope))[whole].mean()
        if bend < LEAST_ROUGHNESS * band[valid].std() and bend < np.abs(slope[:, 1:])[whole].mean():
            raise _refusal(label, "is a smooth surface, like elevation")


def _refusal(label: str, reason: str) -> SceneError:
    return SceneError(f"{label} is not imagery: its one band {reason}; if it is panchromatic, give --bands 1")
