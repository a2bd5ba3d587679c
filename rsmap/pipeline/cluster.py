"""Work on a `distributed` cluster: one that rsmap starts on this machine, or one that it joins."""

import logging
import os
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import dask
import torch
from dask.delayed import delayed
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, Nanny, Scheduler, Security, SpecCluster, as_completed, get_worker

from rsmap.encoder import pick_device
from rsmap.errors import ClusterError, RsmapError, UsageError
from rsmap.pipeline.executor import Answer, Item, compute
from rsmap.settings import ComputeSettings

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Cluster:
    """An executor on a cluster. Tasks open the scene and the store themselves, so no pixel passes the client."""

    client: Client
    settings: ComputeSettings

    @cached_property
    def device(self) -> str:
        return compute(self, partial(pick_device, self.settings.device))

    def map(
        self, work: Callable[[Item], Answer], items: Sequence[Item], receive: Callable[[Item, Answer], None]
    ) -> None:
        shared = _opaque(work)  # one key, so that each worker fetches the fitted model once
        futures = self.client.compute([delayed(_run)(shared, _opaque(item)) for item in items])
        pending = {future.key: item for future, item in zip(futures, items, strict=True)}
        try:
            for future in as_completed(futures, loop=self.client.loop):
                if isinstance(answer := future.result(), RsmapError):
                    raise answer
                receive(pending.pop(future.key), answer)
                future.release()
        except KilledWorker as error:
            raise ClusterError(
                "several workers died on the same piece of work; give them more memory, or a smaller --chunk"
            ) from error
        except CancelledError as error:
            raise ClusterError("the scheduler went away; the same command resumes from what is stored") from error
        finally:
            if pending and self.client.status == "running":
                self.client.cancel(futures)


@contextmanager
def open_cluster(settings: ComputeSettings) -> Iterator[Cluster]:
    """Join `--scheduler`, or start `--workers` workers that only this process can reach."""
    with ExitStack() as stack:
        if settings.scheduler:
            try:
                client = Client(settings.scheduler, set_as_default=False)
            except (OSError, ValueError, RuntimeError, TypeError) as error:
                raise ClusterError(f"no scheduler answers at {settings.scheduler} ({error}); check it") from error
        else:
            environments = worker_environments(settings.workers or 1, pick_device(settings.device))
            client = Client(stack.enter_context(_local_cluster(environments)), set_as_default=False)
        yield Cluster(stack.enter_context(client), settings)


def worker_environments(workers: int, device: str) -> list[dict[str, str]]:
    """Give each worker one of the visible GPUs to itself."""
    if device.startswith("cuda:") and workers > 1:
        raise UsageError(f"--workers {workers} needs a GPU each; choose them with CUDA_VISIBLE_DEVICES, not --device")
    if device != "cuda":
        return [{} for _ in range(workers)]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    count = torch.cuda.device_count()
    gpus = [name.strip() for name in visible.split(",")][:count] if visible else [str(n) for n in range(count)]
    if workers > len(gpus):
        raise UsageError(f"--workers {workers} needs a GPU each, and {len(gpus)} can be seen; ask for fewer")
    return [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus[:workers]]


@contextmanager
def _local_cluster(environments: list[dict[str, str]]) -> Iterator[SpecCluster]:
    security = Security.temporary()
    private = {"host": LOOPBACK, "protocol": "tls://", "security": security}
    # Without routes, Dask's HTTP ports serve nothing, not even logs or metrics, to other users of the node.
    config: dict[str, Any] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}
    with tempfile.TemporaryDirectory(prefix="rsmap-") as scratch, dask.config.set(config):
        web = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
        threads = max(1, CPU_COUNT // len(environments))
        worker = {**private, **web, "nthreads": threads, "memory_limit": 0, "local_directory": scratch}
        with SpecCluster(
            scheduler={"cls": Scheduler, "options": {**private, **web, "port": 0}},
            workers={
                number: {"cls": Nanny, "options": {**worker, "env": environment, "silence_logs": logging.ERROR}}
                for number, environment in enumerate(environments)
            },
            security=security,
            silence_logs=logging.ERROR,
        ) as cluster:
            yield cluster


def _opaque(value: object) -> Any:
    """Keep Dask from hashing a value or searching it for collections."""
    return delayed(value, name=f"rsmap-{uuid.uuid4().hex}", traverse=False)


def _run(work: Callable[[Item], Answer], item: Item) -> Answer | RsmapError:
    # Dask holds a worker's libraries to one thread, but here one task at a time computes for the whole worker.
    torch.set_num_threads(get_worker().state.nthreads)
    try:
        return work(item)
    except RsmapError as error:
        # Raised, it would fill the worker's log, and lose its type if its cause could not be pickled.
        return type(error)(*error.args)
