"""The spine: plan a scene, encode it into the store, fit on a pool, score it and write the result."""

from rsmap.pipeline.executor import DEVICE_LOCK, Executor, Threads, compute, open_executor
from rsmap.pipeline.fitting import Fitting
from rsmap.pipeline.learning import fit_profile, shared_fitting
from rsmap.pipeline.patches import ChipPatches, Selection
from rsmap.pipeline.plan import Job, Plan, plan_scene, prepare_job
from rsmap.pipeline.pool import draw_pool
from rsmap.pipeline.progress import Progress
from rsmap.pipeline.run import Outcome, classify_scene, encode_scene, map_scene

__all__ = [
    "DEVICE_LOCK",
    "ChipPatches",
    "Executor",
    "Fitting",
    "Job",
    "Outcome",
    "Plan",
    "Progress",
    "Selection",
    "Threads",
    "classify_scene",
    "compute",
    "draw_pool",
    "encode_scene",
    "fit_profile",
    "map_scene",
    "open_executor",
    "plan_scene",
    "prepare_job",
    "shared_fitting",
]
