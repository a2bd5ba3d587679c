"""Tell what kind of source was given, and gather its bands."""

from pathlib import Path

from rsmap.scene.product import Product, bands_of
from rsmap.scene.raster import open_raster


def open_product(address: str, bands: str | None) -> Product:
    raster = open_raster(address)
    clues = " ".join([raster.name, *raster.tags.values()])
    return Product(Path(raster.name).stem, raster.name, raster.driver, bands_of(raster), clues=clues)
