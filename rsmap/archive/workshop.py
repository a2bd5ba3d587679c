"""The work itself, inside the worker's process. Each scene is one task, on this machine or on the cluster."""

import shutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from dask.system import CPU_COUNT

from rsmap.archive.agenda import Task
from rsmap.archive.answers import Fault, Mapped, NeedsPool, fault_of
from rsmap.archive.call import Call
from rsmap.archive.entry import stamp_of
from rsmap.archive.folders import POOLS
from rsmap.archive.pool import keep_pool, pool_mapper
from rsmap.encoder import load_encoder, pick_device, plan_encoder
from rsmap.errors import ArchiveError, ClusterError, ModelError, OntologyError, ProfileError, RsmapError, UsageError
from rsmap.outputs import ResultFolder
from rsmap.outputs.edits import digest
from rsmap.pipeline import (
    DEVICE_LOCK,
    Job,
    Plan,
    Threads,
    classify_scene,
    compute,
    encode_scene,
    open_executor,
    plan_scene,
    prepare_job,
)
from rsmap.pipeline.learning import shared_fitting
from rsmap.profile import BUNDLED
from rsmap.scene import open_scene
from rsmap.settings import ReadSettings

# One scene is encoded while the next is read and, given the cores, the last is written.
LANES = 2 if CPU_COUNT <= 2 else 3
FOLLOW_THE_SCENE = {"scene", "patch", "stride", "model", "profile"}
DECIDE_THE_POOL = (*ReadSettings.model_fields, "patch", "stride", "method", "quality", "pool_size", "seed", "examples")
FAULTS_OF_THE_RUN = (ArchiveError, ModelError, OntologyError, ProfileError, torch.OutOfMemoryError)
TRIAL_PATCH = 64

_stopping = threading.Event()


class Workshop:
    """Its methods are called from several threads at once, after `start`."""

    def __init__(self, call: Call) -> None:
        self._call, self._stack = call, ExitStack()

    @cached_property
    def _job(self) -> Job:
        return prepare_job(self._call.settings)

    def key(self) -> dict[str, Any]:
        """All that decides the results besides the scenes. Files count by content."""
        settings = self._call.settings
        files = {name: Path(getattr(settings, name) or "").expanduser() for name in ("profile", "aoi", "mask")}
        key = self._job.key | {name: digest(path)[:16] for name, path in files.items() if path.is_file()}
        if settings.profile != "none" and not files["profile"].is_file():
            key["bundled profiles"] = stamp_of(map(digest, sorted(BUNDLED.glob("*.safetensors"))))
        model = plan_encoder(settings, TRIAL_PATCH, 1).fingerprint
        return key | {"model": model, "pool": "archive" if self._call.shared_pool else "scene"}

    def start(self) -> int:
        """Open the cluster, if there is one, and prove that the model runs: what fails later is a scene's doing."""
        self._executor = self._stack.enter_context(open_executor(self._call.settings))
        self._pools = self._pool_folder() if self._call.shared_pool else None
        compute(self._executor, partial(_try_device, self._job))
        return self._lanes()

    def _pool_folder(self) -> Path:
        """Named after what decides which patches are drawn and how they look, so a pool outlives an upgrade."""
        key = self.key()
        labels = key["examples"] and key["ontology"]  # the examples' classes are kept by their place in it
        return self._call.output / POOLS / stamp_of([labels, *(key[name] for name in DECIDE_THE_POOL)])

    def _lanes(self) -> int:
        """How many scenes to work on at once. Workers may join a cluster at any time."""
        client = getattr(self._executor, "client", None)
        return LANES * max(1, len(client.nthreads())) if client else LANES

    def map(self, task: Task) -> Any:
        return self._on_scene(_map, task)

    def encode(self, task: Task) -> Any:
        return self._on_scene(_encode, task)

    def draw(self, tasks: Sequence[Task]) -> None:
        """Draw the pool of these scenes' kind, and keep it in place of those of other settings."""
        assert self._pools
        plans = [_plan(self._job, task, self._pools) for task in tasks]
        stores = [ResultFolder(self._call.output / task.record.folder).store_path for task in tasks]
        fitting = shared_fitting(plans, stores, self._executor, _check_in)
        scenes = [task.record.folder for task in tasks]
        compute(self._executor, partial(keep_pool, _pool_file(self._pools, plans[0]), fitting, plans[0], scenes))
        for other in set(self._pools.parent.iterdir()) - {self._pools}:
            shutil.rmtree(other, ignore_errors=True)

    def close(self) -> None:
        _stopping.set()
        self._stack.close()

    def _on_scene(self, step: Callable[..., Any], task: Task) -> tuple[Any, int]:
        """The answer, and the number of lanes."""
        work = partial(step, self._job, task, self._pools, self._call)
        try:
            answer = compute(self._executor, partial(_judged, work, self._job, task))
        except ClusterError as error:
            if type(error.__cause__).__name__ != "KilledWorker":
                raise
            answer = Fault("crash", "the workers that took it died")
        return answer, self._lanes()


def _judged(work: Callable[[], Any], job: Job, task: Task) -> Any:
    """A fault of the scene is an answer. A fault of the run is raised."""
    try:
        return work()
    except FAULTS_OF_THE_RUN:
        raise
    except Exception as error:
        if isinstance(error, UsageError) and not str(error).startswith("--stride"):
            raise  # only a stride can suit one scene and not the next
        if not isinstance(error, RsmapError | OSError):
            _try_device(job)
        return fault_of(error, task.entry.address)


def _try_device(job: Job) -> None:
    device = pick_device(job.settings.device)
    try:
        with DEVICE_LOCK:
            encoder = load_encoder(plan_encoder(job.settings, TRIAL_PATCH, 1), device)
            blank = torch.full((1, 3, TRIAL_PATCH, TRIAL_PATCH), 128, dtype=torch.uint8)
            encoder.encode_patches(blank.numpy()).embedding.cpu()
    except RuntimeError as error:
        raise ModelError(f"the model does not run on {device} ({error}); check the device") from error


def _plan(job: Job, task: Task, pools: Path | None) -> Plan:
    scene = replace(open_scene(task.entry.address, job.settings), name=task.record.folder)
    plan = plan_scene(job, scene, examples_may_miss=pools is not None)
    return replace(plan, pool="archive") if pools else plan


def _encode(job: Job, task: Task, pools: Path | None, call: Call) -> None:
    plan, folder = _plan(job, task, pools), ResultFolder(call.output / task.record.folder)
    with folder.lock():
        encode_scene(plan, folder.store_path, Threads(job.settings), _check_in)


def _map(job: Job, task: Task, pools: Path | None, call: Call) -> Mapped | NeedsPool:
    start = time.perf_counter()
    plan, folder = _plan(job, task, pools), ResultFolder(call.output / task.record.folder)
    if pools and not _pool_file(pools, plan).exists():
        return NeedsPool(plan.kind, bool(plan.placed))
    mapper = pool_mapper(_pool_file(pools, plan), plan) if pools else None
    changed = {difference.partition(":")[0] for difference in folder.status(plan.key).differences}
    overwrite = call.overwrite or task.record.overwrite or ("scene" in changed and changed <= FOLLOW_THE_SCENE)
    outcome = classify_scene(plan, folder.path, Threads(job.settings), overwrite, _check_in, mapper)
    run, acquired = outcome.run, plan.scene.acquired
    result = {
        "created": run["created"],
        "date": acquired and f"{acquired:%Y-%m-%d}",
        "crs": run["scene"]["geometry"]["crs"],
        "summary": run["summary"],
        "classes": run["classes"],
    }
    return Mapped(result, outcome.up_to_date, round(time.perf_counter() - start, 3))


def _pool_file(pools: Path, plan: Plan) -> Path:
    """The profile counts by name, since a bundled one changes with the release."""
    return pools / f"{stamp_of([replace(plan, profile=None).kind, plan.profile and plan.profile.name])}.safetensors"


def _check_in(stage: str, done: int, total: int) -> None:
    """Stop between chunks. A result that is being written is finished."""
    if _stopping.is_set() and stage != "write":
        raise ArchiveError("the run was stopped")
