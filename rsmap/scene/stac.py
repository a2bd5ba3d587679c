"""A STAC item as a product."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from rsmap.errors import SceneError
from rsmap.scene.container import read_document
from rsmap.scene.naming import date_in, is_raster_name
from rsmap.scene.product import Band, Product, bands_of, open_band_files
from rsmap.scene.raster import open_raster
from rsmap.scene.remote import fetch, file_name, is_remote
from rsmap.scene.sensors import COLOURS, MASKS, TRUE_COLOUR, Scaling, band_key


@dataclass(frozen=True)
class Asset:
    address: str
    names: tuple[str, ...]
    """One for each band that the item describes, or the asset's key."""
    scalings: tuple[Scaling | None, ...]


@dataclass(frozen=True)
class Item:
    name: str
    assets: tuple[Asset, ...]
    clues: str
    time: str


def read_json(address: str) -> Any:
    """A document on disk, on the web or in a bucket. Raises ValueError if it is not JSON."""
    return json.loads(fetch(address)[0] if address.startswith(("http://", "https://")) else read_document(address))


def _read_item(address: str) -> Item:
    try:
        item = read_json(address)
        properties = item["properties"]
        assets = [_asset(address, key, asset) for key, asset in item["assets"].items() if _is_imagery(asset)]
        clues = [item["id"], item.get("collection"), properties.get("platform"), properties.get("constellation")]
        time = properties.get("datetime") or properties.get("start_datetime") or ""
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise SceneError(f"{file_name(address)} is not a STAC item; give one item, not a catalog or a search") from None
    if not assets:
        raise SceneError(f"the STAC item {file_name(address)} has no GeoTIFF or JPEG 2000 asset; give one that has")
    return Item(Path(file_name(address)).stem, tuple(assets), " ".join(map(str, filter(None, clues))), str(time))


def open_item(address: str, wanted: str | None) -> Product:
    item, label = _read_item(address), file_name(address)
    # The first asset of a name wins: catalogs list copies in other formats after it.
    singles = {band_key(asset.names[0]): asset for asset in reversed(item.assets) if len(asset.names) == 1}
    stacks = [asset for asset in item.assets if len(asset.names) > 1]
    has_bands = {*COLOURS} <= {*singles} or {"b2", "b3"} <= {*singles}
    if has_bands or (not stacks and {*TRUE_COLOUR} & {*singles}):
        scalings = {asset.address: asset.scalings[0] for asset in singles.values()}
        opened = open_band_files({key: asset.address for key, asset in singles.items()}, wanted)
        bands = [replace(band, scaling=scalings[band.raster.path]) for band in opened]
    else:
        with_colour = [asset for asset in stacks if {*COLOURS} <= {*map(band_key, asset.names)}]
        bands = _stack_bands((with_colour or stacks or item.assets)[0])
        masks = {key: asset.address for key, asset in singles.items() if key in MASKS}
        bands += open_band_files(masks, None) if with_colour else ()
    return Product(item.name, label, "STAC item", tuple(bands), acquired=date_in(item.time), clues=item.clues)


def _is_imagery(asset: dict[str, Any]) -> bool:
    has_type = any(kind in asset.get("type", "") for kind in ("tiff", "jp2"))
    is_preview = {"thumbnail", "overview"} & {*asset.get("roles", ())} and "visual" not in asset.get("roles", ())
    return (has_type or is_raster_name(file_name(asset["href"]))) and not is_preview


def _asset(item_address: str, key: str, asset: dict[str, Any]) -> Asset:
    """STAC 1.0 keeps `eo:bands` and `raster:bands` apart; 1.1 has `bands`, whose fields may sit on the asset."""
    spectral = asset.get("eo:bands") or asset.get("bands") or [asset]
    names = [band.get("common_name") or band.get("eo:common_name") or band.get("name") or key for band in spectral]
    stored = asset.get("raster:bands") or asset.get("bands") or [{}]
    scalings: list[Scaling | None] = []
    for band in stored:
        fields = {name.removeprefix("raster:"): value for name, value in (asset | band).items()}
        scalings.append(
            (float(fields["scale"]), float(fields.get("offset", 0))) if fields.get("scale", 1) != 1 else None
        )
    return Asset(resolve_href(item_address, asset["href"]), tuple(names), tuple(scalings))


def resolve_href(item_address: str, href: str) -> str:
    """The address of a link in the document at `item_address`."""
    if is_remote(href):
        return href
    if is_remote(item_address):
        # As a web address, since `urljoin` does not know s3. A remote item cannot name a file on this machine.
        scheme, _, rest = item_address.partition("://")
        return scheme + urljoin(f"http://{rest}", href.removeprefix("file://")).removeprefix("http")
    if href.startswith("file:"):
        from urllib.request import url2pathname

        return url2pathname(urlsplit(href).path)
    return str(Path(item_address).parent / href)


def _stack_bands(asset: Asset) -> list[Band]:
    bands = list(bands_of(open_raster(asset.address)))
    if len(asset.names) == len(bands):
        bands = [replace(band, name=name) for band, name in zip(bands, asset.names, strict=True)]
    if len(asset.scalings) == len(bands):
        bands = [replace(band, scaling=scaling) for band, scaling in zip(bands, asset.scalings, strict=True)]
    return bands
