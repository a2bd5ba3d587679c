"""A scene as it was delivered: its bands, in one file or many, and what its metadata says."""

from dataclasses import dataclass, field
from datetime import datetime

from rsmap.scene.raster import BandHeader, Raster
from rsmap.scene.sensors import Scaling, Sensor


@dataclass(frozen=True)
class Band:
    raster: Raster
    index: int
    name: str
    scaling: Scaling | None = None
    """From the product's metadata, not from the file's tags."""

    @property
    def header(self) -> BandHeader:
        return self.raster.bands[self.index - 1]


@dataclass(frozen=True)
class Product:
    name: str
    label: str
    """What messages call it."""
    kind: str
    bands: tuple[Band, ...]
    sensor: Sensor | None = None
    surface: bool | None = None
    """Whether the atmosphere has been removed, if the product says."""
    scaling_is_sure: bool = False
    """The maker's own metadata, unlike a catalogue's, also says when there is no offset."""
    acquired: datetime | None = None
    clues: str = field(default="", repr=False)
    """Names and tags in which to look for the sensor, the level and the date."""


def bands_of(raster: Raster) -> tuple[Band, ...]:
    return tuple(Band(raster, index, header.name) for index, header in enumerate(raster.bands, 1))
