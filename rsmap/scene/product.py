"""A scene as it was delivered: its bands, in one file or many, and what its metadata says."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from rsmap.errors import SceneError
from rsmap.scene.naming import DATE_TAGS, date_in
from rsmap.scene.raster import BandHeader, Raster, open_raster
from rsmap.scene.sensors import COLOURS, MASKS, SENSORS, TRUE_COLOUR, Scaling, Sensor, band_key, infrared_among

# B9 tells Landsat 8 from its forerunners, whose blue is B1.
USUAL_BANDS = (*COLOURS, "b1", "b2", "b3", "b4", "b9", *MASKS)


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

    @property
    def title(self) -> str:
        return self.name or f"band {self.index}"

    @property
    def declared(self) -> Scaling | None:
        """The scaling in the product's metadata, or else in the file's tags."""
        return self.scaling or ((self.header.scale, self.header.offset) if self.header.scale != 1 else None)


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


def raster_product(raster: Raster) -> Product:
    stem = PurePosixPath(raster.name).stem
    acquired = date_in(*(raster.tags.get(tag, "") for tag in DATE_TAGS), stem)
    clues = " ".join([stem, *raster.tags.values(), *(band.name for band in raster.bands)])
    return Product(stem, raster.name, f"{raster.driver} file", bands_of(raster), acquired=acquired, clues=clues)


def open_band_files(addresses: dict[str, str], wanted: str | None) -> tuple[Band, ...]:
    """Of files by `band_key`, the bands that may be used. Reflectance is preferred to a true-colour rendering."""
    asked = {f"b{int(word)}" if word.strip().isdecimal() else band_key(word) for word in (wanted or "").split(",")}
    has_bands = {*COLOURS} <= {*addresses} or {"b2", "b3", "b4"} <= {*addresses}
    rendering = None if has_bands else next((addresses[key] for key in TRUE_COLOUR if key in addresses), None)
    infrared = (key for sensor in SENSORS.values() for key in infrared_among(addresses, sensor))
    usual = MASKS if rendering else (*USUAL_BANDS, *infrared)
    keys = [key for key in addresses if key in usual or key in asked]
    # Without the usual names, all are opened, so that the message can list them.
    keys = keys if rendering or len({*keys} & {*USUAL_BANDS, *asked} - {*MASKS}) >= 3 else list(addresses)
    bands = []
    if rendering:
        raster = open_raster(rendering)
        bands += [Band(raster, index, name) for index, name in enumerate(COLOURS[: len(raster.bands)], 1)]
    for key in keys:
        raster = open_raster(addresses[key])
        if len(raster.bands) > 2:
            raise SceneError(f"{raster.name} is named like one band but holds {len(raster.bands)}; give it on its own")
        bands.append(Band(raster, 1, key.upper() if key not in COLOURS else key))
    return tuple(bands)
