"""Where the patches lie on a scene, in whole pixels."""

import math
from dataclasses import dataclass

import numpy as np
from affine import Affine

from rsmap.errors import SceneError, UsageError
from rsmap.scene.frame import Flags
from rsmap.scene.scale import default_patch
from rsmap.scene.scene import Scene
from rsmap.settings import Length

MAX_PATCHES = 20_000_000
MIN_PATCH_PIXELS = 4
MAX_PATCH_PIXELS = 8192
SCALE_TOLERANCE = 3
"""Imagery may be this many times finer or coarser than an ontology asks."""
SQUARE_TOLERANCE = 1.03
MODEL_PIXELS = 224


@dataclass(frozen=True)
class PatchGrid:
    """Patch (i, j) is centred on the stride window that starts at pixel (i * stride[0], j * stride[1])."""

    scene_shape: tuple[int, int]
    transform: Affine
    patch: tuple[int, int]
    stride: tuple[int, int]

    @property
    def shape(self) -> tuple[int, int]:
        return self.cell_shape(1)

    @property
    def margin(self) -> tuple[int, int]:
        """How far a patch reaches above and to the left of its stride window."""
        return (self.patch[0] - self.stride[0]) // 2, (self.patch[1] - self.stride[1]) // 2

    def cell_shape(self, k: int) -> tuple[int, int]:
        """The rows and columns of cells, k by k to a stride, that just cover the scene."""
        return -(-self.scene_shape[0] * k // self.stride[0]), -(-self.scene_shape[1] * k // self.stride[1])

    def count_touching(self, valid: Flags) -> int:
        """About how many patches hold a valid pixel, judged from a picture of the whole scene at any size."""
        for axis, (side, step) in enumerate(zip(self.scene_shape, self.stride, strict=True)):
            patch_of = (np.arange(valid.shape[axis]) + 0.5) * side / valid.shape[axis] // step
            valid = np.logical_or.reduceat(valid, np.unique(patch_of, return_index=True)[1], axis)
        return round(math.prod(self.shape) * float(valid.mean()))

    def cell_transform(self, k: int) -> Affine:
        return self.transform @ Affine.scale(self.stride[1] / k, self.stride[0] / k)


def plan_grid(
    scene: Scene,
    patch: Length | None,
    stride: Length | None,
    *,
    preferred: Length | None = None,
    pixel_range: tuple[float, float] | None = None,
) -> PatchGrid:
    """Lay patches that are square on the ground.

    `patch` and `stride` are the user's. The ontology's `preferred` patch and `pixel_range` yield to a given patch.
    """
    metres = math.sqrt(math.prod(scene.pixel_size)) if scene.pixel_size else None
    finest, coarsest = pixel_range or (0, math.inf)
    if metres and not patch and not finest / SCALE_TOLERANCE <= metres <= coarsest * SCALE_TOLERANCE:
        raise SceneError(
            f"{_label(scene)} has pixels of {float(f'{metres:.3g}'):,g} m, but the ontology is meant for {finest:g} to "
            f"{coarsest:g} m; choose another --ontology, or give --patch to map it all the same"
        )
    if preferred and preferred.unit == "m" and not metres:
        preferred = None
    patch = patch or preferred or default_patch(metres)
    size = _in_pixels(patch, scene)
    step = _in_pixels(stride, scene) if stride else size
    if not MIN_PATCH_PIXELS <= min(size) <= max(size) <= MAX_PATCH_PIXELS:
        raise SceneError(
            f"a patch of {patch} is {size[1]} x {size[0]} pixels of {_label(scene)}; "
            f"give a --patch of {MIN_PATCH_PIXELS} to {MAX_PATCH_PIXELS} pixels"
        )
    if step[0] > size[0] or step[1] > size[1]:
        raise UsageError(f"--stride {stride} is longer than the patch ({patch}) and would skip ground; shorten it")
    grid = PatchGrid(scene.shape, scene.transform, size, step)
    if (count := math.prod(grid.shape)) > MAX_PATCHES:
        raise SceneError(
            f"{_label(scene)} would have {count:,} patches, over the limit of {MAX_PATCHES:,}; "
            "give a longer --stride or --patch, or an --aoi"
        )
    return grid


def _in_pixels(length: Length, scene: Scene) -> tuple[int, int]:
    if length.unit == "m" and scene.pixel_size is None:
        raise SceneError(
            f"{_label(scene)} has no CRS, so {length} means nothing on it; give --patch and --stride in pixels"
        )
    down, across = scene.pixel_size or (1.0, 1.0)
    mean = math.sqrt(down * across)
    if max(down, across) / min(down, across) < SQUARE_TOLERANCE:
        if length.unit == "px":
            return int(length.value), int(length.value)
        down = across = mean
    metres = length.value * (mean if length.unit == "px" else 1)
    return _whole(metres / down), _whole(metres / across)


def _whole(pixels: float) -> int:
    """Round, and a length far above the model's input to a multiple that lets it be read decimated."""
    unit = 1 if pixels < 2 * MODEL_PIXELS else 2 << int(math.log2(pixels / MODEL_PIXELS))
    return max(1, round(pixels / unit) * unit)


def _label(scene: Scene) -> str:
    return scene.source.replace("\\", "/").rstrip("/").rpartition("/")[2]
