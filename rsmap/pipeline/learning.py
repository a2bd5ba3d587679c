"""Fits on one pool drawn from many scenes or chips: a mapper that they share, or a profile."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from rsmap.encoder import plan_encoder
from rsmap.errors import ExamplesError, SceneError, UsageError
from rsmap.examples import chip_size
from rsmap.mapping import Layout, cells_per_stride
from rsmap.pipeline.executor import Executor, compute
from rsmap.pipeline.fitting import Fitting, encode_examples, labelled
from rsmap.pipeline.patches import ChipPatches, Patches
from rsmap.pipeline.plan import Job, Plan
from rsmap.pipeline.pool import encode_sample
from rsmap.pipeline.progress import Progress, Stages
from rsmap.profile import Profile, choose_profile


def fit_profile(
    name: str,
    job: Job,
    plans: Sequence[Plan],
    chips: Sequence[Path],
    executor: Executor,
    scratch: Path,
    progress: Progress | None = None,
) -> Profile:
    """A profile of scenes, chips or both. The store is temporary, and lies in `scratch`."""
    stages = Stages(progress)
    if job.examples and job.examples.layers and not any(plan.placed for plan in plans):
        raise ExamplesError(f"no example of {job.examples.layers[0].path} lies on a scene given; check its CRS")
    with tempfile.TemporaryDirectory(prefix=".rsmap-", dir=scratch) as folder:
        store = Path(folder)
        if plans:
            size, spec = max(plans[0].grid.patch), plans[0].spec
            extra = [ChipPatches(chips, size, spec, store, job.settings.device)] if chips else []
            fitting = shared_fitting(plans, [store] * len(plans), executor, progress, extra)
        else:
            fitting = _on_chips(job, chips, store, executor, stages)
        with stages.stage("fit"):
            profile = compute(executor, partial(fitting.new_profile, name))
    sizes = [plan.layout.pixel_size for plan in plans if plan.layout.pixel_size]
    return replace(profile, pixel_size=(min(sizes), max(sizes))) if sizes else profile


def shared_fitting(
    plans: Sequence[Plan],
    stores: Sequence[Path],
    executor: Executor,
    progress: Progress | None = None,
    extra: Sequence[Patches] = (),
) -> Fitting:
    """One pool from scenes of one `kind`, and any `extra` chips. What it encodes stays in their stores."""
    first, job, stages = plans[0], plans[0].job, Stages(progress)
    for plan in plans:
        if plan.kind != first.kind:
            raise UsageError(
                f"{first.scene.name} and {plan.scene.name} differ too much in pixel size to share a pool; "
                "fit them apart, or give one --patch in pixels and one --profile"
            )
    scenes = [plan.patches(store, executor.device) for plan, store in zip(plans, stores, strict=True)]
    placed = list(zip(scenes, (plan.placed for plan in plans), strict=True))
    if examples := labelled(job, placed, max(first.grid.patch), first.spec):
        encode_examples(examples, executor, stages)
    pool = encode_sample([*scenes, *extra], job.settings, executor, stages)
    if not any(map(len, pool.indices)):
        raise SceneError("none of the scenes has a pixel to learn from; check their nodata values, --aoi and --mask")
    return Fitting(pool, examples, job.ontology, first.profile, job.settings, first.layout)


def _on_chips(job: Job, chips: Sequence[Path], store: Path, executor: Executor, stages: Stages) -> Fitting:
    settings, size = job.settings, chip_size(chips, job.settings.patch)
    square = (size, size)
    layout = Layout(job.detail == "fine", cells_per_stride(job.detail, square, square))
    spec = plan_encoder(settings, size, layout.cells)
    profile = choose_profile(settings.profile, job.ontology, spec.fingerprint, None)
    pool = encode_sample([ChipPatches(chips, size, spec, store, settings.device)], settings, executor, stages)
    return Fitting(pool, labelled(job, [], size, spec), job.ontology, profile, settings, layout)
