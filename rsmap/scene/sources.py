"""Tell what kind of source was given, and gather its bands."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from rsmap.errors import SceneError
from rsmap.scene.container import PACKED_SUFFIXES, Container, open_container
from rsmap.scene.metadata import MTL_SUFFIX, SENTINEL_METADATA, with_landsat_metadata, with_sentinel_metadata
from rsmap.scene.naming import BAND_IN_NAME, Group, date_in, group_files
from rsmap.scene.product import Product, open_band_files, raster_product
from rsmap.scene.raster import open_raster
from rsmap.scene.remote import file_name, is_remote
from rsmap.scene.sensors import SENSORS, TRUE_COLOUR, band_key
from rsmap.scene.stac import open_item

ITEM_SUFFIXES = (".json", ".geojson")


def open_product(address: str, wanted: str | None) -> Product:
    """`wanted` is the text of --bands: of a product's many files, only those that may be used are opened."""
    path, name = Path(address), file_name(address)
    if is_remote(address):
        # An API serves an item at .../items/ID, with no suffix.
        is_item = name.lower().endswith(ITEM_SUFFIXES) or f"/items/{name}" in address
        is_item = is_item and not name.lower().endswith((".tif", ".tiff", ".jp2"))
        return open_item(address, wanted) if is_item else raster_product(open_raster(address))
    if path.is_dir() or (path.is_file() and path.suffix.lower() in PACKED_SUFFIXES):
        return _only_product(open_container(path), wanted)
    if path.is_file() and path.suffix.lower() in ITEM_SUFFIXES:
        return open_item(address, wanted)
    if path.is_file() and (SENTINEL_METADATA.match(name) or name == "manifest.safe"):
        return _only_product(open_container(path.parent), wanted)
    return _named_product(path, wanted) or raster_product(open_raster(address))


def products_in(container: Container) -> tuple[list[Group], list[str]]:
    """As `group_files`, but colour tiles that happen to be called B1, B2 and B3 are no product."""
    groups, alone = group_files(container.names)
    for group in list(groups):
        spectral = [name for key, name in group.bands.items() if key not in (*TRUE_COLOUR, "pvi")]
        try:
            are_tiles = len(group.prefix) < 16 and len(open_raster(container.address(spectral[0])).bands) >= 3
        except SceneError:
            continue  # It is reported when the product is opened.
        if are_tiles:
            groups.remove(group)
            alone += group.files
    return groups, sorted(alone)


def _only_product(container: Container, wanted: str | None) -> Product:
    groups, alone = products_in(container)
    path = container.path
    name = path.stem if path.suffix.lower() in (*PACKED_SUFFIXES, ".safe") else path.name
    if len(groups) == 1:
        return _group_product(container, groups[0], name.removesuffix(".SAFE"), wanted)
    if (
        len(alone) == 1
        and not groups
        and not BAND_IN_NAME.search(PurePosixPath(alone[0]).stem.lower().replace("tci", ""))
    ):
        return replace(raster_product(open_raster(container.address(alone[0]))), name=name)
    if not groups and all(BAND_IN_NAME.search(PurePosixPath(one).stem) for one in alone):
        found = f"only {', '.join(alone[:4])}" if alone else "no raster"
        raise SceneError(f"{path} holds {found}; a scene needs one raster, or a file each for red, green and blue")
    choices = [group.prefix for group in groups] or alone
    raise SceneError(
        f"{path} holds {len(choices)} scenes; name one, such as {path / choices[0]}, or map them all with rsmap batch"
    )


def _named_product(path: Path, wanted: str | None) -> Product | None:
    """The product in a folder that is named by its files' common part, its MTL or its true-colour file."""
    is_mtl = path.name.lower().endswith(MTL_SUFFIX)
    is_true_colour = path.is_file() and band_key(path.stem) in TRUE_COLOUR
    if not path.parent.is_dir() or (path.exists() and not is_mtl and not is_true_colour):
        return None
    container = open_container(path.parent)
    prefix = path.name[: -len(MTL_SUFFIX)] if is_mtl else path.name
    for group in group_files(container.names)[0]:
        if is_true_colour and path.name in group.files:
            masks = {key: name for key, name in group.bands.items() if key == "scl"}
            return _group_product(container, replace(group, bands={"tci": path.name, **masks}), path.stem, wanted)
        if group.prefix == prefix:
            return _group_product(container, group, prefix, wanted)
    if is_mtl and path.exists():
        raise SceneError(f"{path.name} has no band files beside it; put {prefix}'s red, green and blue there")
    return None


def _group_product(container: Container, group: Group, name: str, wanted: str | None) -> Product:
    bands = open_band_files({key: container.address(file) for key, file in group.bands.items()}, wanted)
    file_names = [PurePosixPath(file).stem for file in group.bands.values()]
    clues = " ".join([*file_names, name, *bands[0].raster.tags.values()])
    own = [sensor for sensor in SENSORS.values() if {*sensor.own_bands} & {*group.bands}]
    product = Product(
        name, name, "band files", bands, own[0] if own else None, acquired=date_in(group.prefix, name), clues=clues
    )
    for file in container.names:
        if SENTINEL_METADATA.search(file) and not PurePosixPath(file).name.startswith("."):
            return with_sentinel_metadata(product, PurePosixPath(file).name, container.read(file))
        if PurePosixPath(file).name.lower() == group.prefix.lower() + MTL_SUFFIX:
            return with_landsat_metadata(product, PurePosixPath(file).name, container.read(file))
    return product
