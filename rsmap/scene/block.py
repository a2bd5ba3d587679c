"""The pixels of a rectangle of patches, ready to be cut on the device."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rsmap.scene.fill import fill_holes, fill_margin
from rsmap.scene.frame import Bytes, Flags
from rsmap.scene.grid import PatchGrid
from rsmap.scene.layer import MAX_PIXELS_AT_ONCE
from rsmap.scene.scene import Pixels, Scene


@dataclass(frozen=True)
class Block:
    """Unfolding by `patch` and `stride`, which are in the block's own pixels, gives the patches asked for."""

    rgb: Bytes
    valid: Flags
    patch: tuple[int, int]
    stride: tuple[int, int]
    water: Flags | None = None
    """Where infrared bands show water, if the scene has them."""


def read_block(scene: Scene, grid: PatchGrid, rows: range, cols: range, size: int | None = None) -> Block:
    """Read patches, decimated as far as leaves each `size` pixels.

    A patch with any valid pixel has its holes filled, and is the same in every block that holds it.
    """
    factor = _decimation(scene, grid, size)
    patch = grid.patch[0] // factor, grid.patch[1] // factor
    stride = grid.stride[0] // factor, grid.stride[1] // factor
    top, left = rows.start * stride[0] - grid.margin[0] // factor, cols.start * stride[1] - grid.margin[1] // factor
    height, width = (len(rows) - 1) * stride[0] + patch[0], (len(cols) - 1) * stride[1] + patch[1]
    pixels = _read(scene, range(top, top + height), range(left, left + width), factor)

    partial = _partly_valid(pixels.valid, patch, stride)
    if partial.any():
        (y0, y1), (x0, x1) = (
            (int(at.min()) * step, int(at.max()) * step + side)
            for at, step, side in zip(np.nonzero(partial), stride, patch, strict=True)
        )
        # Holes are filled from their surroundings in the scene, never from what the block happens to hold.
        dy, dx = fill_margin(patch[0]), fill_margin(patch[1])
        around = _read(scene, range(top + y0 - dy, top + y1 + dy), range(left + x0 - dx, left + x1 + dx), factor)
        fill_holes(around.rgb, around.valid, patch)
        pixels.rgb[:, y0:y1, x0:x1] = around.rgb[:, dy:-dy, dx:-dx]
    down, across = np.arange(top, top + height) * factor, np.arange(left, left + width) * factor
    water = scene.water_at(down, across, factor) if pixels.valid.any() else None
    return Block(pixels.rgb, pixels.valid, patch, stride, None if water is None else water & pixels.valid)


def chunk_shape(scene: Scene, grid: PatchGrid, patches: int) -> tuple[int, int]:
    """Rows and columns for a block of about so many patches, shaped so that little is decoded twice."""
    is_striped = scene.tile[1] >= scene.shape[1]
    cols = min(grid.shape[1], patches if is_striped else max(1, math.isqrt(patches)))
    return min(grid.shape[0], max(1, patches // cols)), cols


def cloud_cells(scene: Scene, grid: PatchGrid, k: int) -> Flags:
    """The cells, on `grid.cell_shape(k)`, whose centre the scene's own mask marks as cloud or its shadow."""
    shape = grid.cell_shape(k)
    if scene.mask is None or not scene.has_cloud_mask:
        return np.zeros(shape, bool)
    rows, cols = (
        origin + np.minimum((np.arange(count) + 0.5) * step / k, side - 1).astype(np.intp)
        for count, step, side, origin in zip(shape, grid.stride, scene.shape, scene.origin, strict=True)
    )
    cloud = scene.mask.read(rows, cols)[1]
    return cloud & scene.aoi.contains(rows, cols) if scene.aoi else cloud


def _decimation(scene: Scene, grid: PatchGrid, size: int | None) -> int:
    """The largest factor that keeps every patch on whole pixels, one with an overview if that is nearly as large."""
    common = math.gcd(*grid.patch, *grid.stride, *grid.margin, *scene.origin)
    factors = (
        [factor for factor in range(1, max(1, min(grid.patch) // size) + 1) if common % factor == 0] if size else [1]
    )
    return max(factors, key=lambda factor: (_level(scene, factor), factor))


def _level(scene: Scene, factor: int) -> int:
    return max(level for level in scene.imagery.overviews if factor % level == 0)


def _read(scene: Scene, rows: range, cols: range, factor: int) -> Pixels:
    """Pixels of the scene made `factor` times coarser: from an overview as far as one goes, then by averaging."""
    level = _level(scene, factor)
    across = np.arange(cols.start * factor, cols.stop * factor, level)
    if level == factor:
        return scene.read_at(np.arange(rows.start * factor, rows.stop * factor, level), across, level)
    rest, out = factor // level, Pixels.empty(len(rows), len(cols))
    strip = max(1, MAX_PIXELS_AT_ONCE // (len(across) * rest))
    for start in range(0, len(rows), strip):
        part = rows[start : start + strip]
        fine = scene.read_at(np.arange(part.start * factor, part.stop * factor, level), across, level)
        if fine.valid.any():
            count = _box_sum(fine.valid, rest)
            out.rgb[:, start : start + strip] = (_box_sum(fine.rgb, rest) + count // 2) // np.maximum(count, 1)
            out.valid[start : start + strip] = count > 0
    return out


def _box_sum(values: Bytes | Flags, side: int) -> NDArray[np.uint32]:
    lines = values.reshape(*values.shape[:-2], -1, side, values.shape[-1]).sum(axis=-2, dtype=np.uint32)
    # Strided slices add up much faster than a sum over a short last axis.
    total: NDArray[np.uint32] = sum((lines[..., shift::side] for shift in range(1, side)), lines[..., ::side])
    return total


def _partly_valid(valid: Flags, patch: tuple[int, int], stride: tuple[int, int]) -> Flags:
    if valid.all() or not valid.any():
        return np.zeros((1, 1), bool)
    lines = sliding_window_view(valid, patch[0], 0)[:: stride[0]].sum(axis=-1, dtype=np.uint16)
    counts = sliding_window_view(lines, patch[1], 1)[:, :: stride[1]].sum(axis=-1)
    partial: Flags = (counts > 0) & (counts < patch[0] * patch[1])
    return partial
