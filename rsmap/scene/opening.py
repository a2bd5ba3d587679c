"""From what the user gave to a scene: every decision about how it is read is made here, once."""

import hashlib
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from rasterio.windows import Window

from rsmap.errors import SceneError
from rsmap.scene.bands import Choice, choose_bands
from rsmap.scene.fingerprint import fingerprint
from rsmap.scene.frame import Frame
from rsmap.scene.masks import Mask, open_aoi, open_mask
from rsmap.scene.panchromatic import refuse_by_values
from rsmap.scene.product import Product
from rsmap.scene.radiometry import choose_radiometry
from rsmap.scene.raster import open_raster
from rsmap.scene.remote import is_local, redact
from rsmap.scene.scene import Scene
from rsmap.scene.sensors import MASKS, band_key
from rsmap.scene.sources import open_product
from rsmap.scene.survey import Survey, survey
from rsmap.settings import ReadSettings

if TYPE_CHECKING:
    import xarray

MAX_SIDE = 2_000_000
MOSAIC_PIXELS = 1 << 28


def open_scene(source: "str | Path | xarray.DataArray", settings: ReadSettings | None = None) -> Scene:
    """Open a file, a product's folder or zip, a STAC item, a URL or an array."""
    settings = settings or ReadSettings()
    if isinstance(source, str | Path):
        address = _address(str(source))
        product = open_product(address, settings.bands)
    else:
        from rsmap.scene.arrays import array_product

        address, product = "xarray.DataArray", array_product(source)
    choice = choose_bands(product, settings)
    finest = max((band.raster for band in choice.bands), key=lambda raster: math.prod(raster.frame.shape))
    whole = finest.frame.north_up()
    _check_frame(whole, product.label)
    aoi = open_aoi(settings.aoi, whole, product.label) if settings.aoi else None
    frame = whole.crop(aoi.window) if aoi else whole
    mask = _choose_mask(product, settings, whole)
    content = fingerprint([band.raster for band in choice.bands] + ([mask.layer.raster] if mask else []))

    # The whole scene sets the colours, so that an area of interest looks as it does within it; but not a vast mosaic.
    is_vast = math.prod(whole.shape) > MOSAIC_PIXELS
    sample = survey(
        choice.bands, whole, aoi.window if aoi and is_vast else Window(0, 0, *whole.shape[::-1]), product.label
    )
    values = _clear_values(sample, mask)
    if len(choice.bands) == 1 and not settings.bands:
        refuse_by_values(sample, product.label)
    size = frame.pixel_size()
    radiometry = choose_radiometry(product, choice, values, max(size) if size else None, settings.range)

    validity = [*sample.evidence]
    validity += (
        [f"{'the mask' if mask.kind == 'plain' else 'cloud and its shadow by'} {mask.layer.raster.name}"]
        if mask
        else []
    )
    validity += [f"the area of interest {Path(settings.aoi).name}"] if settings.aoi else []
    tone = radiometry.tone
    decisions = {
        "source": redact(address),
        "kind": product.kind,
        "sensor": choice.sensor.name if choice.sensor else None,
        "acquired": product.acquired.isoformat() if product.acquired else None,
        "bands": {"used": _band_labels(choice), "evidence": choice.evidence},
        "radiometry": {
            "black": [float(f"{value:.6g}") for value in tone.black],
            "white": [float(f"{value:.6g}") for value in tone.white],
            "highlights": tone.top,
            "evidence": radiometry.evidence,
        },
        "validity": {"evidence": validity},
        "geometry": {
            "shape": list(frame.shape),
            "crs": frame.crs.to_string() if frame.crs else None,
            "transform": list(frame.transform[:6]),
            "pixel_size": list(size) if size else None,
            "evidence": finest.placement + ", turned north up" * finest.frame.is_south_up,
        },
    }
    how = (
        [band.index for band in choice.bands],
        [decisions["radiometry"][key] for key in ("black", "white", "highlights")],  # type: ignore[index]
        (frame.shape, frame.transform[:6], frame.crs.to_wkt() if frame.crs else None),
        (sample.imagery.nodata, sample.imagery.blanks, len(sample.imagery.masks)),
        (mask.kind if mask else None, aoi.outline.wkb if aoi else None),
        hashlib.sha256(np.ascontiguousarray(sample.values)).hexdigest(),
    )
    return Scene(
        product.name,
        redact(address),
        fingerprint([], content, how),
        frame.shape,
        frame.transform,
        frame.crs,
        size,
        product.acquired,
        sample.imagery,
        tone,
        mask,
        aoi,
        decisions,
    )


def _address(given: str) -> str:
    """A URL as it is; a path made absolute, since a worker may have another working folder."""
    if not is_local(given):
        return given
    path = Path(given).expanduser().absolute()
    return (path.resolve() if path.name == ".." else path).as_posix()


def _check_frame(frame: Frame, label: str) -> None:
    if max(frame.shape) > MAX_SIDE:
        raise SceneError(f"{label} is {max(frame.shape):,} pixels long, over the limit of {MAX_SIDE:,}; cut it up")
    size = frame.pixel_size()
    latitude = (frame.transform @ (frame.shape[1] / 2, frame.shape[0] / 2))[1]
    if size and (not min(size) > 0 or (frame.crs is not None and frame.crs.is_geographic and abs(latitude) > 90)):
        raise SceneError(f"{label} has coordinates that lie off the Earth in its CRS; assign the right CRS")


def _choose_mask(product: Product, settings: ReadSettings, frame: Frame) -> Mask | None:
    if settings.mask:
        if settings.mask.lower() == "none":
            return None
        return open_mask(open_raster(_address(settings.mask)), frame)
    for band in product.bands:
        if band_key(band.name) in MASKS:
            return open_mask(band.raster, frame, band.index, band.name)
    return None


def _clear_values(sample: Survey, mask: Mask | None) -> Any:
    """The sampled values (bands, n) of the ground, or of the cloud too if there is hardly any ground."""
    valid = sample.valid
    if mask:
        left_out = np.block(
            [[mask.read(down, across)[0] for across in sample.lattice.cols] for down in sample.lattice.rows]
        )
        clear = valid & ~left_out
        valid = clear if mask.kind != "plain" and clear.sum() > 0.02 * valid.sum() else valid
    return sample.values[:, valid]


def _band_labels(choice: Choice) -> list[str]:
    return [band.name or f"band {band.index}" for band in choice.bands]
