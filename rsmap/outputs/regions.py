"""From novel cells to ranked polygons."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import shapes
from shapely.affinity import affine_transform
from shapely.geometry import shape

from rsmap.errors import UsageError
from rsmap.outputs.layers import NODATA, NOVEL, Layers
from rsmap.scene import cell_areas

SMALLEST_IN_PATCHES = 0.5  # novelty is judged with a patch as context, so much less than one is noise


@dataclass(frozen=True)
class Region:
    """Connected novel ground. The last three fields are filled in once the outlines are known."""

    rank: int
    geometry: shapely.MultiPolygon
    area_ha: float | None
    mean_score: float
    peak_score: float
    nearest_class: str | None = None
    suggested_name: str | None = None
    group: int | None = None


@dataclass(frozen=True)
class Found:
    """The regions in order of rank, and the rasters that agree with them."""

    layers: Layers
    """The given layers, with `abstain` NOVEL on the regions' cells."""
    ranks: NDArray[np.int32]
    """Each cell's region, by rank from 1; 0 is none."""
    regions: tuple[Region, ...]


def find_regions(layers: Layers, novel: NDArray[np.bool_], min_area: float | None, patch_cells: float) -> Found:
    """Group `novel` cells, drop specks, fill pinholes, and rank by mean score times the root of the area.

    `layers.abstain` holds no NOVEL yet. `min_area` is in hectares; its default is half of `patch_cells` cells.
    """
    hectares = cell_areas(layers.transform, layers.shape, layers.crs)
    if hectares is None and min_area:
        raise UsageError("--min-area is in hectares, but the scene has no coordinates; leave it out")
    observed = (layers.abstain != NODATA) & ~layers.unobserved
    novel = novel & observed
    if not novel.any():
        return Found(layers, np.zeros(layers.shape, np.int32), ())

    areas = np.broadcast_to(1.0 if hectares is None else hectares, layers.shape)
    smallest = SMALLEST_IN_PATCHES * patch_cells * float(areas[novel].mean()) if min_area is None else min_area
    novel &= ~_specks(novel, areas, layers.cover, smallest, diagonal=True)
    # A pinhole is filled only if it is small by the default too: a large --min-area must not swallow real ground.
    pinhole = min(smallest, SMALLEST_IN_PATCHES * patch_cells * float(areas.min()))
    novel |= _pinholes(novel, areas, pinhole) & observed

    ranks, count = _label(novel, diagonal=True)
    member, scores = ranks[novel] - 1, layers.ood[novel]
    area = np.bincount(member, areas[novel] * layers.cover[novel], count)
    mean = np.bincount(member, scores, count) / np.bincount(member, minlength=count)
    peak = np.zeros(count, np.float32)
    np.maximum.at(peak, member, scores)
    order = np.argsort(-mean * np.sqrt(area), kind="stable")
    ranks[novel] = np.argsort(order)[member] + 1

    outlines = _outlines(ranks, novel, layers.transform)
    regions = tuple(
        Region(rank, outlines[rank], None if hectares is None else float(area[i]), float(mean[i]), float(peak[i]))
        for rank, i in enumerate(order, 1)
    )
    return Found(replace(layers, abstain=np.where(novel, np.uint8(NOVEL), layers.abstain)), ranks, regions)


def _label(mask: NDArray[np.bool_], diagonal: bool) -> tuple[NDArray[np.int32], int]:
    from scipy import ndimage  # slow to import, and ordinary scenes never get here

    labels, count = ndimage.label(mask, np.ones((3, 3)) if diagonal else None)
    return labels, count


def _specks(
    mask: NDArray[np.bool_], areas: NDArray[np.floating], cover: NDArray[np.floating], smallest: float, diagonal: bool
) -> NDArray[np.bool_]:
    labels, count = _label(mask, diagonal)
    small = np.bincount(labels[mask], areas[mask] * cover[mask], count + 1) < smallest * (1 - 1e-6)
    return np.asarray(small[labels] & mask)


def _pinholes(novel: NDArray[np.bool_], areas: NDArray[np.floating], smallest: float) -> NDArray[np.bool_]:
    labels, count = _label(~novel, diagonal=False)
    cells = sum(np.bincount(row, minlength=count + 1) for row in np.array_split(labels.ravel(), 32))
    small = np.asarray(cells * float(areas.min()) < smallest)
    small[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
    return np.asarray(small[labels])


def _outlines(ranks: NDArray[np.int32], mask: NDArray[np.bool_], transform: Affine) -> dict[int, shapely.MultiPolygon]:
    parts = defaultdict(list)
    for polygon, rank in shapes(ranks, mask):
        # Cells that meet at a corner make a ring touch itself. Whole cell coordinates make the repair exact.
        parts[int(rank)].extend(shapely.get_parts(shapely.make_valid(shape(polygon), method="structure")))
    return {rank: affine_transform(shapely.MultiPolygon(own), transform.to_shapely()) for rank, own in parts.items()}
