"""The reduced picture of the scene that previews and reports show."""

from functools import partial
from itertools import pairwise

import numpy as np
from rasterio.windows import Window

from rsmap.outputs import BACKDROP_SIDE
from rsmap.pipeline.executor import Executor
from rsmap.scene import Pixels, Scene

STRIP = 1024  # rows of the scene; a multiple of the usual tiles, so that none is decoded twice


def read_backdrop(scene: Scene, executor: Executor) -> Pixels:
    """A file without overviews must be decoded whole for it, so the workers share that out in strips."""
    shrink = min(1, BACKDROP_SIDE / max(scene.shape))
    height, width = (max(1, round(side * shrink)) for side in scene.shape)
    backdrop, step = Pixels.empty(height, width), scene.shape[0] / height
    starts = np.unique((np.arange(height) + 0.5) * step // STRIP, return_index=True)[1].tolist()

    def paste(rows: slice, strip: Pixels) -> None:
        backdrop.rgb[:, rows], backdrop.valid[rows], backdrop.cloud[rows] = strip.rgb, strip.valid, strip.cloud

    executor.map(partial(_strip, scene, step, width), [slice(*ends) for ends in pairwise([*starts, height])], paste)
    return backdrop


def _strip(scene: Scene, step: float, width: int, rows: slice) -> Pixels:
    height = rows.stop - rows.start
    return scene.read(Window(0, rows.start * step, scene.shape[1], height * step), (height, width))
