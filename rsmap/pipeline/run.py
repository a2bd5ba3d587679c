"""The whole job for one scene: read, encode, pool, fit, score, write."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rsmap.errors import OutputError, SceneError
from rsmap.examples import labels_on
from rsmap.mapping import Mapper, pool_size
from rsmap.outputs import Found, MapResult, ResultFolder, Spot
from rsmap.pipeline.backdrop import read_backdrop
from rsmap.pipeline.executor import Executor, compute
from rsmap.pipeline.fitting import Fitting, encode_examples, labelled
from rsmap.pipeline.patches import Selection
from rsmap.pipeline.plan import Plan
from rsmap.pipeline.pool import choose, encode
from rsmap.pipeline.progress import Progress, Stages
from rsmap.pipeline.record import describe_run
from rsmap.pipeline.regions import novel_regions
from rsmap.pipeline.scoring import blank_layers, score_scene
from rsmap.pipeline.store import Indices

SHOWN_DIFFERENCES = 4


@dataclass(frozen=True)
class Outcome:
    run: dict[str, Any]
    """The content of run.json."""
    up_to_date: bool
    """Whether the result was there already, and nothing was done."""


def encode_scene(plan: Plan, store: Path, executor: Executor, progress: Progress | None = None) -> None:
    """Only fill the store."""
    patches = plan.patches(store, executor.device)
    encode([patches], [np.arange(patches.count)], executor, Stages(progress))


def map_scene(
    plan: Plan, store: Path, executor: Executor, progress: Progress | None = None, mapper: Mapper | None = None
) -> MapResult:
    """Map a scene, with a mapper fitted on its own pool unless one is given. Only the store is written."""
    job, stages, spots = plan.job, Stages(progress), list[Spot]()
    patches = plan.patches(store, executor.device)
    examples = labelled(job, [(patches, plan.placed)], max(plan.grid.patch), plan.spec) if mapper is None else ()
    if examples:
        encode_examples(examples, executor, stages)
    (held,) = encode([patches], [np.arange(patches.count)], executor, stages)
    with ThreadPoolExecutor(1) as background:
        backdrop = background.submit(read_backdrop, plan.scene, executor)  # the fit leaves the readers idle
        if not len(held):
            found = _under_cloud(plan)
        else:
            if mapper is None:
                size = pool_size(job.ontology, job.settings, plan.layout)
                pool = Selection((patches,), choose([held], size, job.settings.seed))
                fitting = Fitting(pool, examples, job.ontology, plan.profile, job.settings, plan.layout, one_scene=True)
                with stages.stage("fit"):
                    mapper = compute(executor, fitting.mapper)
                spots = _spots(plan, mapper, pool.indices[0])
            mapper = replace(mapper, layout=plan.layout)
            layers, novel = score_scene(plan, patches, held, mapper, executor, stages)
            with stages.stage("regions"):
                found = novel_regions(plan, patches, mapper, layers, novel, executor)
    run = describe_run(plan, mapper, len(held), executor.device, stages.seconds)
    labels = labels_on(job.examples, plan.scene) if job.examples and plan.placed else None
    return MapResult(
        found.layers,
        found.regions,
        job.ontology,
        plan.scene,
        plan.grid.patch,
        run,
        (*spots,),
        labels,
        backdrop.result(),
    )


def classify_scene(
    plan: Plan,
    folder: Path,
    executor: Executor,
    overwrite: bool = False,
    progress: Progress | None = None,
    mapper: Mapper | None = None,
) -> Outcome:
    """Map a scene into a result folder, unless it is there already."""
    target, key = ResultFolder(folder), plan.key
    with target.lock():
        if is_up_to_date(target, key, overwrite):
            return Outcome(target.read_run(), up_to_date=True)
        result = map_scene(plan, target.store_path, executor, progress, mapper)
        with Stages(progress).stage("write"):
            run = target.publish(result, key)
        plan.patches(target.store_path, executor.device).store.remove_others()
    return Outcome(run, up_to_date=False)


def is_up_to_date(target: ResultFolder, key: Mapping[str, Any], overwrite: bool) -> bool:
    """Refuses a folder whose result was made otherwise, unless it may be overwritten."""
    status = target.status(key)
    if status.state == "other settings" and not overwrite:
        shown = "; ".join(status.differences[:SHOWN_DIFFERENCES])
        raise OutputError(
            f"{target.path} holds a result made with other settings ({shown}); "
            "replace it with --overwrite, or choose another folder"
        )
    return status.state == "up to date"


def _under_cloud(plan: Plan) -> Found:
    """A scene that is all cloud is an ordinary day in an archive: its map is empty and its ground unobserved."""
    layers = blank_layers(plan)
    if not layers.unobserved.any():
        raise SceneError(f"{plan.scene.source} has no pixel to map; check its nodata value, --aoi and --mask")
    return Found(layers, np.zeros(layers.shape, np.int32), ())


def _spots(plan: Plan, mapper: Mapper, pool: Indices) -> list[Spot]:
    (height, width), names = plan.grid.stride, plan.job.ontology.names
    places = [(spot, *divmod(int(pool[spot.row]), plan.layout.columns)) for spot in mapper.review]
    return [Spot((row + spot.y) * height, (col + spot.x) * width, names[spot.guess]) for spot, row, col in places]
