"""Where Dask runs the per-chunk work: on this process's threads, or on a cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Protocol, TypeVar

import dask.threaded
import torch
from dask.system import CPU_COUNT

from rsmap.encoder import pick_device
from rsmap.errors import ModelError, UsageError
from rsmap.settings import ComputeSettings

Item = TypeVar("Item")
Answer = TypeVar("Answer")

READERS = min(max(CPU_COUNT, 2), 16)


class DeviceLock:
    """One thread at a time computes, with all of torch's threads, while the others read and write."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._lock.release()
        if isinstance(error, torch.OutOfMemoryError):
            raise ModelError(
                "the GPU is out of memory; give a smaller --chunk, lower pool_size in --config, or use --device cpu"
            ) from error


DEVICE_LOCK = DeviceLock()


class Executor(Protocol):
    @property
    def device(self) -> str:
        """The device that does the work, as its own process names it."""

    def map(
        self, work: Callable[[Item], Answer], items: Sequence[Item], receive: Callable[[Item, Answer], None]
    ) -> None:
        """Do `work` on each item and hand each answer to `receive`, one at a time, in any order."""


class Threads:
    """Dask's threaded scheduler."""

    def __init__(self, settings: ComputeSettings) -> None:
        self.device = pick_device(settings.device)
        torch.set_num_threads(min(torch.get_num_threads(), CPU_COUNT))  # torch overlooks a container's CPU quota

    def map(
        self, work: Callable[[Item], Answer], items: Sequence[Item], receive: Callable[[Item, Answer], None]
    ) -> None:
        receiving = threading.Lock()

        def task(item: Item) -> None:
            answer = work(item)  # handed on at once, so that Dask keeps none in memory
            with receiving:
                receive(item, answer)

        graph = {f"task-{number:09}": (partial(task, item),) for number, item in enumerate(items)}
        # A CPU encodes so much slower than it reads that further threads would only hold memory.
        pool = ThreadPoolExecutor(2 + READERS // 8 if self.device == "cpu" else READERS)
        try:
            dask.threaded.get(graph, list(graph), pool=pool)
        except Exception:
            pool.shutdown()  # no task may outlive a failure and write into a folder that has been given up
            raise
        finally:
            pool.shutdown(wait=False)


def compute(executor: Executor, work: Callable[[], Answer]) -> Answer:
    """Do one piece of work where the device is."""
    answers: list[Answer] = []
    executor.map(_call, [work], lambda _, answer: answers.append(answer))
    return answers[0]


def _call(work: Callable[[], Answer]) -> Answer:
    return work()


@contextmanager
def open_executor(settings: ComputeSettings) -> Iterator[Executor]:
    """Threads, unless the settings ask for a cluster."""
    if settings.workers and settings.scheduler:
        raise UsageError("--workers starts a cluster and --scheduler joins one; give only one of them")
    if settings.workers or settings.scheduler:
        from rsmap.pipeline.cluster import open_cluster

        with open_cluster(settings) as cluster:
            yield cluster
    else:
        yield Threads(settings)
