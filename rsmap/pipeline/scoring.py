"""Score the scene chunk by chunk, each with a halo of neighbours, into rasters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from rsmap.encoder import pick_device
from rsmap.mapping import Mapper, score_block
from rsmap.outputs import ACCEPTED, NODATA, UNSURE, Layers
from rsmap.pipeline.executor import DEVICE_LOCK, Executor
from rsmap.pipeline.patches import ScenePatches, Selection, fetch, on_device
from rsmap.pipeline.plan import Plan
from rsmap.pipeline.progress import Stages
from rsmap.pipeline.store import Indices, Rows, squares
from rsmap.scene import cloud_cells

# Patches along a side. Larger chunks spend less on their halo, and more on memory.
CPU_SIDE, GPU_SIDE = 24, 64

Window = tuple[range, range]


@dataclass(frozen=True)
class Scorer:
    patches: ScenePatches
    mapper: Mapper

    @cached_property
    def on_device(self) -> Mapper:
        return self.mapper.to(pick_device(self.patches.device))

    def __call__(self, window: Window) -> Rows:
        """The cells of a window of patches, of which at least one holds data."""
        halo, k = self.mapper.halo, self.mapper.layout.cells
        rows, cols = (
            range(max(0, part.start - halo), min(side, part.stop + halo))
            for part, side in zip(window, self.patches.grid.shape, strict=True)
        )
        indices = np.add.outer(np.array(rows) * self.patches.grid.shape[1], cols).ravel()
        stored = self.patches.load(indices)
        down, across = (
            slice((part.start - whole.start) * k, (part.stop - whole.start) * k)
            for part, whole in zip(window, (rows, cols), strict=True)
        )
        with DEVICE_LOCK:
            features, embed = on_device(stored, self.patches.device), Selection((self.patches,), (indices,)).embed
            cells = score_block(self.on_device, features, (len(rows), len(cols)), (rows.start, cols.start), embed)
            maps = vars(cells) | {"top3": cells.top3.to(torch.int16)}
            arrival = fetch({name: values[..., down, across].contiguous() for name, values in maps.items()})
        return arrival()


def score_scene(
    plan: Plan, patches: ScenePatches, held: Indices, mapper: Mapper, executor: Executor, stages: Stages
) -> tuple[Layers, NDArray[np.bool_]]:
    """The layers, in which nothing is novel yet, and the cells that pass the threshold of novelty."""
    layers, k = blank_layers(plan), plan.layout.cells
    novel = np.zeros(layers.shape, bool)
    codes = np.array([*plan.job.ontology.codes, 0], layers.classes.dtype)  # the index -1 means no class
    side = plan.chunk_side() or (CPU_SIDE if executor.device == "cpu" else GPU_SIDE)
    windows = [_around(held[here], plan.grid.shape[1]) for _, here in squares(held, plan.grid.shape[1], (side, side))]

    with stages.stage("score", len(windows)) as advance:

        def paint(window: Window, scored: Rows) -> None:
            down, across = (slice(part.start * k, part.stop * k) for part in window)
            height, width = novel[down, across].shape  # the last patches overhang the cells
            cells = {name: values[..., :height, :width] for name, values in scored.items()}
            valid = cells["cover"] > 0
            for raster, values in (
                (layers.top3, codes[cells["top3"]]),
                (layers.confidence, cells["confidence"]),
                (layers.ood, cells["ood"]),
                (layers.abstain, np.where(cells["confidence"] >= mapper.accept_threshold, ACCEPTED, UNSURE)),
                (layers.unobserved, cells["cloud"]),
                (layers.cover, cells["cover"]),
                (novel, cells["ood"] > mapper.novel_threshold),
            ):
                np.copyto(raster[..., down, across], values, "unsafe", valid)
            advance(1)

        executor.map(Scorer(patches, mapper), windows, paint)
    return layers, novel


def blank_layers(plan: Plan) -> Layers:
    """All nodata, and unobserved where the scene's own mask shows cloud."""
    k = plan.layout.cells
    shape = plan.grid.cell_shape(k)
    top3 = np.zeros((3, *shape), np.min_scalar_type(max(plan.job.ontology.codes)))
    return Layers(
        classes=top3[0],
        confidence=np.full(shape, np.nan, np.float32),
        abstain=np.full(shape, NODATA, np.uint8),
        ood=np.full(shape, np.nan, np.float32),
        top3=top3,
        unobserved=cloud_cells(plan.scene, plan.grid, k),
        cover=np.zeros(shape, np.float16),
        transform=plan.grid.cell_transform(k),
        crs=plan.scene.crs,
    )


def _around(indices: Indices, columns: int) -> Window:
    row, col = np.divmod(indices, columns)
    return range(row.min(), row.max() + 1), range(col.min(), col.max() + 1)
