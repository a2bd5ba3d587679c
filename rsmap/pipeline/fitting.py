"""The step that sees the whole scene: the pool and the examples go in, a fitted model comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from rsmap.encoder import EncoderSpec
from rsmap.errors import ExamplesError
from rsmap.examples import Placed
from rsmap.mapping import Layout, Mapper, Shots, fit_mapper, learn_profile
from rsmap.ontology import Ontology
from rsmap.paths import cache_folder
from rsmap.pipeline.executor import DEVICE_LOCK, Executor
from rsmap.pipeline.patches import ChipPatches, Patches, ScenePatches, Selection
from rsmap.pipeline.plan import Job
from rsmap.pipeline.pool import encode, load_pool
from rsmap.pipeline.progress import Stages
from rsmap.profile import Profile
from rsmap.settings import Settings

ON_NODATA = "every example lies on nodata or under a mask; move them onto ground that the imagery shows"


@dataclass(frozen=True)
class Labelled:
    """Examples in the patches of one source, with the fields of `Shots`."""

    patches: Patches
    index: np.ndarray
    position: np.ndarray
    label: np.ndarray
    weight: np.ndarray


def labelled(
    job: Job, scenes: Sequence[tuple[ScenePatches, Placed | None]], size: int, spec: EncoderSpec
) -> tuple[Labelled, ...]:
    """The job's examples on each of these scenes, and its chips as patches of `size` pixels."""
    found = []
    for patches, placed in scenes:
        if placed:
            cell, position = np.divmod(np.column_stack([placed.row, placed.col]) / patches.grid.stride, 1)
            index = cell.astype(np.int64) @ (patches.grid.shape[1], 1)
            found.append(Labelled(patches, index, position, placed.label, placed.weight))
    if job.examples and job.examples.chips:
        paths, labels = zip(*job.examples.chips, strict=True)
        # Chips belong to no scene, so their store lies in the cache and serves every scene.
        chips, count = ChipPatches(paths, size, spec, cache_folder("examples"), job.settings.device), len(paths)
        found.append(Labelled(chips, np.arange(count), np.full((count, 2), np.nan), np.array(labels), np.ones(count)))
    return tuple(found)


def encode_examples(examples: Sequence[Labelled], executor: Executor, stages: Stages) -> None:
    """Ahead of the rest, so that unusable examples are refused before the slow work."""
    wanted = [np.unique(one.index) for one in examples]
    if not any(map(len, encode([one.patches for one in examples], wanted, executor, stages, "examples"))):
        raise ExamplesError(ON_NODATA)


@dataclass(frozen=True)
class Fitting:
    """All that a fit needs. It runs where the device is, and hands back tensors in main memory."""

    pool: Selection
    examples: tuple[Labelled, ...]
    ontology: Ontology
    profile: Profile | None
    settings: Settings
    layout: Layout
    one_scene: bool = False
    """Whether the result will map just the scene that the pool and the examples come from."""

    def mapper(self) -> Mapper:
        pool, spec, shots = load_pool(self.pool), self.pool.sources[0].spec, self.shots()
        with DEVICE_LOCK:
            return fit_mapper(pool, self.ontology, spec, self.profile, shots, self.settings, self.layout).to("cpu")

    def new_profile(self, name: str) -> Profile:
        pool, spec, shots = load_pool(self.pool), self.pool.sources[0].spec, self.shots()
        with DEVICE_LOCK:
            profile = learn_profile(name, pool, self.ontology, spec, self.profile, shots, self.settings, self.layout)
        groups = {
            title: replace(group, tensors={key: tensor.detach().cpu() for key, tensor in group.tensors.items()})
            for title, group in profile.groups.items()
        }
        return replace(profile, groups=groups)

    def shots(self) -> Shots | None:
        """The examples that lie on data."""
        if not self.examples:
            return None
        held = tuple(np.sort(one.patches.encode(np.unique(one.index))) for one in self.examples)
        starts = np.cumsum([0, *map(len, held)])
        features = Selection(tuple(one.patches for one in self.examples), held).features()
        parts = []
        for one, filled, start in zip(self.examples, held, starts, strict=False):
            columns = (start + np.searchsorted(filled, one.index), one.position, one.label, one.weight)
            parts.append([column[np.isin(one.index, filled)] for column in columns])
        device = features.embedding.device
        patch, position, label, weight = (
            torch.tensor(np.concatenate(column), dtype=dtype, device=device)
            for column, dtype in zip(zip(*parts, strict=True), (torch.long, torch.float) * 2, strict=True)
        )
        row, col = (position.nan_to_num() * self.layout.cells).long().clamp_max(self.layout.cells - 1).T
        keep = features.valid[patch, row, col] > 0
        if not keep.any():
            raise ExamplesError(ON_NODATA)
        places = [
            filled if isinstance(one.patches, ScenePatches) else np.full_like(filled, -1)
            for one, filled in zip(self.examples, held, strict=True)
        ]
        index = torch.from_numpy(np.concatenate(places)).to(device) if self.one_scene else None
        return Shots(features, patch[keep], position[keep], label[keep], weight[keep], index)
