"""The items of a static STAC catalog, as scenes."""

import json
import os

from rsmap.archive.entry import Entry, Version, local_versions, name_within, stamp_of
from rsmap.archive.remote import in_parallel
from rsmap.errors import ArchiveError, SceneError
from rsmap.scene import redact
from rsmap.scene.remote import is_remote
from rsmap.scene.stac import read_json, resolve_href


def list_catalog(address: str) -> list[Entry]:
    """Follow the child and item links. A catalog that cannot be read fails the listing; an item fails alone."""
    catalogs, items, seen = [address], list[str](), {address}
    while catalogs:
        links = [link for found in in_parallel(_links, catalogs) for link in found]
        catalogs = []
        for relation, target in links:
            if target not in seen:
                seen.add(target)
                (catalogs if relation == "child" else items).append(target)
    root = _resolve(address, ".")
    found = zip(items, in_parallel(_versions, items), strict=True)
    return [Entry(item, name_within(item, root), versions) for item, versions in found if versions is not None]


def _links(address: str) -> list[tuple[str, str]]:
    try:
        catalog = read_json(address)
        if "assets" in catalog and catalog.get("type") == "Feature":
            raise ArchiveError(f"{redact(address)} is one STAC item; map it with rsmap classify, or give its catalog")
        links = [link for link in catalog["links"] if link["rel"] in ("child", "item")]
        return [(link["rel"], _resolve(address, link["href"])) for link in links]
    except SceneError as error:
        raise ArchiveError(f"{error}. Nothing was changed") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ArchiveError(f"{redact(address)} is not a STAC catalog; give a whole catalog.json") from None


def _versions(address: str) -> list[Version] | None:
    """An item stands for its remote assets; local ones are looked at. None for an item that rsmap wrote."""
    try:
        item = read_json(address)
        if "rsmap:ontology" in item["properties"]:
            return None
        assets = [_resolve(address, asset["href"]) for asset in item["assets"].values()]
    except (SceneError, ValueError, LookupError, TypeError, AttributeError):
        return local_versions([address])
    # Publishers write the whole catalog again when they add an item, so the time of the item's file says nothing.
    content = redact(json.dumps([item["properties"], item["assets"]], sort_keys=True))
    return [Version(0, 0, stamp_of([content])), *local_versions(asset for asset in assets if not is_remote(asset))]


def _resolve(document: str, href: str) -> str:
    """One spelling for each target, so that a link back up is known for what it is."""
    target = resolve_href(document, href)
    return target if is_remote(target) else os.path.normpath(target)
