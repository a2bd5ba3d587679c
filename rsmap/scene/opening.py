"""From what the user gave to a scene: every decision about how it is read is made here, once."""

import hashlib
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from rasterio.windows import Window

from rsmap.errors import SceneError
from rsmap.scene.bands import check_order, choose_bands
from rsmap.scene.fingerprint import fingerprint, versions
from rsmap.scene.frame import Frame
from rsmap.scene.masks import Aoi, Mask, open_aoi, open_mask
from rsmap.scene.panchromatic import refuse_by_values
from rsmap.scene.product import Product
from rsmap.scene.radiometry import choose_radiometry
from rsmap.scene.raster import Raster, open_raster
from rsmap.scene.remote import file_name, is_local, redact
from rsmap.scene.scene import Scene
from rsmap.scene.sensors import MASKS, band_key
from rsmap.scene.sources import open_product
from rsmap.scene.survey import Survey, survey
from rsmap.scene.water import infrared_bands, open_water
from rsmap.settings import ReadSettings

if TYPE_CHECKING:
    import xarray

MAX_SIDE = 2_000_000
MOSAIC_PIXELS = 1 << 28


def open_scene(source: "str | Path | xarray.DataArray", settings: ReadSettings | None = None) -> Scene:
    """Open a file, a product's folder or zip, a STAC item, a URL or an array."""
    settings = settings or ReadSettings()
    address, product = _open_source(source, settings)
    choice = choose_bands(product, settings)
    rasters = [band.raster for band in choice.bands]
    finest = max(rasters, key=lambda raster: math.prod(raster.frame.shape))
    whole = _checked(finest.frame.north_up(), product.label)
    aoi = open_aoi(settings.aoi, whole, product.label) if settings.aoi else None
    frame = whole.crop(aoi.window) if aoi else whole
    mask = _choose_mask(product, settings, whole)
    infrared = () if settings.bands else infrared_bands(product, choice, whole)
    rasters += [band.raster for band in infrared]
    # Before any pixel is read, so that a change from here on shows at the next opening.
    content = versions([*rasters, mask.layer.raster] if mask else rasters)

    sample = survey(choice.bands, whole, _surveyed(whole, aoi), product.label)
    values = _clear_values(sample, mask)
    if choice.is_presumed:
        check_order(values, product.label)
    if len(choice.bands) == 1 and not settings.bands:
        refuse_by_values(sample, product.label)
    size = frame.pixel_size()
    radiometry = choose_radiometry(product, choice, values, max(size) if size else None, settings.range)

    has_water = infrared and radiometry.scalings
    water = open_water(choice.bands[1], radiometry.scalings[1], infrared, whole) if has_water else None
    tone, geometry = radiometry.tone.describe(), _geometry(frame, finest)
    decisions = {
        "source": redact(address),
        "kind": product.kind,
        "sensor": choice.sensor.name if choice.sensor else None,
        "acquired": product.acquired.isoformat() if product.acquired else None,
        "bands": {"used": [band.title for band in choice.bands], "evidence": choice.evidence},
        "radiometry": tone | {"evidence": radiometry.evidence},
        "water": {"bands": list(water.names)} if water else None,
        "validity": {"evidence": [*sample.evidence, *_limits(mask, settings)]},
        "geometry": geometry,
    }
    reading = (
        [band.index for band in choice.bands],
        (tone, geometry["shape"], geometry["transform"], geometry["crs"]),
        (sample.imagery.nodata, sample.imagery.blanks, len(sample.imagery.masks)),
        (mask.kind if mask else None, aoi.outline.wkb if aoi else None),
        water and ([band.index for band in infrared], water.scalings),
        hashlib.sha256(np.ascontiguousarray(sample.values).data).hexdigest(),
    )
    return Scene(
        name=product.name,
        source=redact(address),
        fingerprint=fingerprint(content, reading),
        shape=frame.shape,
        transform=frame.transform,
        crs=frame.crs,
        pixel_size=size,
        acquired=product.acquired,
        imagery=sample.imagery,
        tone=radiometry.tone,
        water=water,
        mask=mask,
        aoi=aoi,
        decisions=decisions,
    )


def _open_source(source: "str | Path | xarray.DataArray", settings: ReadSettings) -> tuple[str, Product]:
    if isinstance(source, str | Path):
        address = _address(str(source))
        return address, open_product(address, settings.bands)
    from rsmap.scene.arrays import array_product

    return "the array", array_product(source)


def _address(given: str) -> str:
    """A URL as it is; a path made absolute, since a worker may have another working folder."""
    if not is_local(given):
        return given
    path = Path(given).expanduser().absolute()
    return (path.resolve() if path.name == ".." else path).as_posix()


def _checked(frame: Frame, label: str) -> Frame:
    if max(frame.shape) > MAX_SIDE:
        raise SceneError(f"{label} is {max(frame.shape):,} pixels long, over the limit of {MAX_SIDE:,}; cut it up")
    size = frame.pixel_size()
    latitude = (frame.transform @ (frame.shape[1] / 2, frame.shape[0] / 2))[1]
    if size and (not min(size) > 0 or (frame.crs is not None and frame.crs.is_geographic and abs(latitude) > 90)):
        raise SceneError(f"{label} has coordinates that lie off the Earth in its CRS; assign the right CRS")
    return frame


def _choose_mask(product: Product, settings: ReadSettings, frame: Frame) -> Mask | None:
    if settings.mask:
        return None if settings.mask.lower() == "none" else open_mask(open_raster(_address(settings.mask)), frame)
    own = next((band for band in product.bands if band_key(band.name) in MASKS), None)
    return open_mask(own.raster, frame, own.index, own.name) if own else None


def _surveyed(whole: Frame, aoi: Aoi | None) -> Window:
    """The whole scene sets the colours, so that an area of interest does not change them; a vast mosaic cannot."""
    return aoi.window if aoi and math.prod(whole.shape) > MOSAIC_PIXELS else Window(0, 0, *whole.shape[::-1])


def _clear_values(sample: Survey, mask: Mask | None) -> NDArray[Any]:
    """The sampled values (bands, n) of the ground, or of the cloud too if there is hardly any ground."""
    valid = sample.valid
    if mask:
        codes = replace(sample.lattice, level=1).values(mask.layer)[0]
        clear = valid & ~mask.decode(codes)[0]
        if mask.kind != "plain" and clear.sum() > 0.02 * valid.sum():
            valid = clear
        elif mask.kind == "plain" and not clear.any() and len(np.unique(codes)) > 2:
            raise SceneError(
                f"--mask {mask.layer.raster.name} would leave out everything, since only 0 is kept; "
                "if it is an SCL or QA_PIXEL band, put that in its name"
            )
    return sample.values[:, valid]


def _limits(mask: Mask | None, settings: ReadSettings) -> list[str]:
    limits = [f"the area of interest {file_name(settings.aoi)}"] if settings.aoi else []
    if mask:
        limits.append(f"{'the mask' if mask.kind == 'plain' else 'cloud and its shadow by'} {mask.layer.raster.name}")
    return limits


def _geometry(frame: Frame, raster: Raster) -> dict[str, Any]:
    size = frame.pixel_size()
    return {
        "shape": list(frame.shape),
        "crs": frame.crs.to_string() if frame.crs else None,
        "transform": list(frame.transform[:6]),
        "pixel_size": list(size) if size else None,
        "evidence": raster.placement + ", turned north up" * raster.frame.is_south_up,
    }
