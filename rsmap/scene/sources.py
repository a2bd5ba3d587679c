"""Tell what kind of source was given, and gather its bands."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from rsmap.errors import SceneError
from rsmap.scene.container import Container, is_folder, open_folder, open_packed
from rsmap.scene.metadata import SENTINEL_METADATA, with_landsat_metadata, with_sentinel_metadata
from rsmap.scene.naming import (
    MTL_SUFFIX,
    PACKED_SUFFIXES,
    PICTURE_SUFFIXES,
    Group,
    band_groups,
    band_in,
    date_in,
    is_raster_name,
)
from rsmap.scene.product import Product, open_band_files, raster_product
from rsmap.scene.raster import open_raster
from rsmap.scene.remote import file_name, is_bucket, is_local
from rsmap.scene.sensors import SENSORS, TRUE_COLOUR
from rsmap.scene.stac import open_item


def open_product(address: str, wanted: str | None) -> Product:
    """`wanted` is the text of --bands: of a product's many files, only those that may be used are opened."""
    name = file_name(address)
    suffix = PurePosixPath(name).suffix.lower()
    is_raster = is_raster_name(name) or suffix in PICTURE_SUFFIXES
    # An API serves an item at .../items/ID, with no suffix.
    if suffix in (".json", ".geojson") or (
        address.startswith("http") and f"/items/{name}" in address and not is_raster
    ):
        return open_item(address, wanted)
    if is_local(address) or (is_bucket(address) and not is_raster):
        address = address.rstrip("/") or "/"
        parent = posixpath.dirname(address)
        is_file = Path(address).is_file()
        if not is_file and is_folder(address):
            return _only_product(open_folder(address), wanted)
        if suffix in PACKED_SUFFIXES:
            return _only_product(open_packed(address), wanted)
        if SENTINEL_METADATA.match(name) or name == "manifest.safe":
            return _only_product(open_folder(parent), wanted)
        is_part = not is_file or name.endswith(MTL_SUFFIX) or band_in(name) in TRUE_COLOUR
        if is_part and is_folder(parent) and (product := _named_product(open_folder(parent), name, wanted)):
            return product
    return raster_product(open_raster(address))


def _only_product(container: Container, wanted: str | None) -> Product:
    groups, alone = band_groups(container.names)
    place = container.location
    name = (PurePosixPath(place).stem if container.packing else file_name(place)).removesuffix(".SAFE")
    if len(groups) == 1:
        return _group_product(container, groups[0], name, wanted)
    whole = [file for file in alone if not re.fullmatch(r"b\d+a?", band_in(file) or "")]
    if not groups and len(whole) == 1:
        return replace(raster_product(open_raster(container.address(whole[0]))), name=name)
    if not groups and not whole:
        found = f"only {', '.join(map(file_name, alone[:4]))}" if alone else "no raster"
        raise SceneError(f"{place} holds {found}; a scene needs one raster, or a file each for red, green and blue")
    choices = [group.prefix for group in groups] or whole
    remedy = "unpack it" if container.packing else f"name one, such as {container.address(choices[0])},"
    raise SceneError(f"{place} holds {len(choices)} scenes; {remedy} or map the folder with rsmap batch")


def _named_product(container: Container, name: str, wanted: str | None) -> Product | None:
    """The product in a folder that is named by its files' common part, its MTL or its true-colour file."""
    prefix = name.removesuffix(MTL_SUFFIX)
    for group in band_groups(container.names)[0]:
        if name in group.files and band_in(name) in TRUE_COLOUR:
            masks = {key: file for key, file in group.bands.items() if key == "scl"}
            return _group_product(container, replace(group, bands={"tci": name, **masks}), Path(name).stem, wanted)
        if group.prefix == prefix:
            return _group_product(container, group, prefix, wanted)
    if prefix != name and name in container.names:
        raise SceneError(f"{name} has no band files beside it; put the red, green and blue of {prefix} there")
    return None


def _group_product(container: Container, group: Group, name: str, wanted: str | None) -> Product:
    bands = open_band_files({key: container.address(file) for key, file in group.bands.items()}, wanted)
    stems = [PurePosixPath(file).stem for file in group.bands.values()]
    clues = " ".join([*stems, name, *bands[0].raster.tags.values()])
    sensor = next((sensor for sensor in SENSORS.values() if {*sensor.own_bands} & {*group.bands}), None)
    product = Product(name, name, "band files", bands, sensor, acquired=date_in(group.prefix, name), clues=clues)
    for file in container.names:
        if SENTINEL_METADATA.match(file_name(file)):
            return with_sentinel_metadata(product, file_name(file), container.read(file))
        if file_name(file) == group.prefix + MTL_SUFFIX:
            return with_landsat_metadata(product, file_name(file), container.read(file))
    return product
