"""Which windows of the scene the report shows."""

from collections.abc import Sequence

import numpy as np
from rasterio.windows import Window
from shapely.affinity import affine_transform

from rsmap.outputs.layers import NOVEL, cell_pixels
from rsmap.outputs.regions import Region
from rsmap.outputs.result import MapResult

PATCHES_PER_CLASS = 4
CANDIDATES_PER_SIDE = 96
SAMPLES_PER_SIDE = 5
LEAST_PURITY = 0.4


def region_window(result: MapResult, region: Region) -> Window:
    """The region with some ground around it."""
    left, top, right, bottom = affine_transform(region.geometry, (~result.scene.transform).to_shapely()).bounds
    height, width = result.patch
    patches = max(2, 1.3 * (bottom - top) / height, 1.3 * (right - left) / width)
    return _window(result, (top + bottom) / 2, (left + right) / 2, patches)


def typical_windows(result: MapResult, codes: Sequence[int]) -> dict[int, list[Window]]:
    """For each class, the patches that it fills most fully and most confidently, among an even sample."""
    layers = result.layers
    across, down = cell_pixels(layers, result.scene)
    centres, samples = [], []
    for side, patch, cell in zip(result.scene.shape, result.patch, (down, across), strict=True):
        count = max(1, side // patch)
        starts = np.arange(0, count, -(-count // CANDIDATES_PER_SIDE)) * patch
        inside = (np.arange(SAMPLES_PER_SIDE) + 0.5) * min(patch, side) / SAMPLES_PER_SIDE
        centres.append(starts + patch / 2)
        samples.append(((starts[:, None] + inside) / cell).astype(np.intp))
    at = samples[0][:, None, :, None], samples[1][None, :, None, :]
    classes, confidence = np.where(layers.abstain[at] == NOVEL, 0, layers.classes[at]), layers.confidence[at]
    windows = {}
    for code in codes:
        own = classes == code
        score = np.where(own, confidence, 0).mean((2, 3)) * (own.mean((2, 3)) >= LEAST_PURITY)
        best = zip(*np.unravel_index(np.argsort(-score, axis=None)[:PATCHES_PER_CLASS], score.shape), strict=True)
        windows[code] = [_window(result, centres[0][row], centres[1][col], 1) for row, col in best if score[row, col]]
    return windows


def _window(result: MapResult, row: float, col: float, patches: float) -> Window:
    """A square of ground, `patches` patches wide, moved or cropped to lie inside the scene."""
    rows, cols = result.scene.shape
    height, width = min(rows, round(result.patch[0] * patches)), min(cols, round(result.patch[1] * patches))
    top, left = np.clip((row - height / 2, col - width / 2), 0, (rows - height, cols - width)).astype(int).tolist()
    return Window(left, top, width, height)
