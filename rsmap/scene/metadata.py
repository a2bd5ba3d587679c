"""The makers' own metadata: Sentinel-2's product XML and Landsat's MTL."""

import math
import re
from dataclasses import replace
from xml.etree import ElementTree

from rsmap.errors import SceneError
from rsmap.scene.naming import date_in
from rsmap.scene.product import Product
from rsmap.scene.sensors import SENSORS, Scaling, band_key, sensor_in

SENTINEL_METADATA = re.compile(r"MTD_MSIL(1C|2A)\.xml$", re.IGNORECASE)
SENTINEL_BAND_IDS = ("b1", "b2", "b3", "b4", "b5", "b6", "b7", "b8", "b8a", "b9", "b10", "b11", "b12")


def with_sentinel_metadata(product: Product, name: str, content: bytes) -> Product:
    try:
        root = ElementTree.fromstring(content)
        quantification = root.findtext(".//BOA_QUANTIFICATION_VALUE") or root.findtext(".//QUANTIFICATION_VALUE")
        scale = 1 / float(quantification or 10_000)
        listed = [*root.iter("BOA_ADD_OFFSET"), *root.iter("RADIO_ADD_OFFSET")]
        offsets = {SENTINEL_BAND_IDS[int(entry.attrib["band_id"])]: float(entry.text or 0) for entry in listed}
    except (ElementTree.ParseError, ValueError, LookupError, ZeroDivisionError) as error:
        raise SceneError(f"{name} of {product.label} is damaged ({error}); fetch the product again") from None
    return replace(
        _scaled(product, {key: (scale, offsets.get(key, 0) * scale) for key in SENTINEL_BAND_IDS}),
        kind="Sentinel-2 product",
        sensor=SENSORS["sentinel2"],
        surface="2A" in name.upper()[-6:],
        acquired=date_in(root.findtext(".//PRODUCT_START_TIME") or "") or product.acquired,
    )


def with_landsat_metadata(product: Product, name: str, content: bytes) -> Product:
    # A level 2 file repeats its keys for the level 1 product that it was made from; its own come first.
    pairs = re.findall(r'(\w+)\s*=\s*"?([^"\r\n]*)', content.decode("ascii", "replace"))
    values = {key: value.strip() for key, value in reversed(pairs)}
    is_surface = values.get("PROCESSING_LEVEL", "").startswith("L2")
    try:
        # Level 1 reflectance is as if the sun stood overhead.
        sun = 1 if is_surface else math.sin(math.radians(max(float(values["SUN_ELEVATION"]), 5)))
        scalings = {
            f"b{match[1]}": (float(value) / sun, float(values[f"REFLECTANCE_ADD_BAND_{match[1]}"]) / sun)
            for key, value in values.items()
            if (match := re.fullmatch(r"REFLECTANCE_MULT_BAND_(\d+)", key))
        }
    except (KeyError, ValueError) as error:
        raise SceneError(f"{name} is damaged or cut short (at {error}); fetch it again, or remove it") from None
    return replace(
        _scaled(product, scalings),
        kind="Landsat product",
        sensor=sensor_in(values.get("SPACECRAFT_ID", "")) or product.sensor,
        surface=is_surface,
        acquired=date_in(f"{values.get('DATE_ACQUIRED')}T{values.get('SCENE_CENTER_TIME')}") or product.acquired,
    )


def _scaled(product: Product, scalings: dict[str, Scaling]) -> Product:
    bands = tuple(replace(band, scaling=scalings.get(band_key(band.name))) for band in product.bands)
    return replace(product, bands=bands, scaling_is_sure=True)
