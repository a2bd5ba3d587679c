"""The colours that QGIS, the preview and the report share. The ramps stay readable without red-green vision."""

import numpy as np
from numpy.typing import NDArray

from rsmap.outputs.layers import ACCEPTED, NOVEL, UNSURE

NOVEL_COLOUR = "#ff00c8"
CLOUD_COLOUR = "#ffffff"
ABSTAIN = {  # value: label, colour, opacity out of 255
    ACCEPTED: ("accepted", "#ffffff", 0),
    UNSURE: ("unsure", "#202020", 110),
    NOVEL: ("novel", NOVEL_COLOUR, 110),
}
RAMPS = {  # even samples of viridis and magma, over 0..1
    "confidence": ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"),
    "ood": ("#000004", "#51127c", "#b73779", "#fc8961", "#fcfdbf"),
}


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour.removeprefix("#")))


def ramp(name: str, steps: int) -> NDArray[np.uint8]:
    """(steps, 3) colours from 0 to 1."""
    stops = np.array([rgb(colour) for colour in RAMPS[name]])
    places = np.linspace(0, len(stops) - 1, steps)
    return np.stack([np.interp(places, range(len(stops)), channel) for channel in stops.T], 1).astype(np.uint8)
