"""Faults that a test stages inside a run. Each is a hook for `harness.start`, and the worker inherits it."""

import os
import resource
import signal
import time
from pathlib import Path

from rsmap.archive import workshop
from rsmap.encoder import Encoder
from rsmap.errors import SceneError
from rsmap.pipeline.store import Store


def _before(owner, name, action):
    real = getattr(owner, name)

    def wrapped(*arguments, **options):
        action(*arguments)
        return real(*arguments, **options)

    setattr(owner, name, wrapped)


def _on_opening(scene, action):
    _before(workshop, "open_scene", lambda address, _: action(address) if scene in Path(address).name else None)


def decoder_crashes(scene):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _on_opening(scene, lambda _: os.kill(os.getpid(), signal.SIGSEGV))


def trips_a_bug(scene):
    _on_opening(scene, lambda _: [][0])


def reading_fails(scene, reason, times):
    left = iter(range(times))

    def fail(address):
        if next(left, None) is not None:
            raise SceneError(f"{address} cannot be read ({reason}); fetch it again")

    _on_opening(scene, fail)


def device_dies_at(scene):
    def fail(*_):
        raise RuntimeError("CUDA error: unspecified launch failure")

    _on_opening(scene, lambda _: [_before(Encoder, name, fail) for name in ("encode", "encode_patches")])


def mount_goes_at(scene):
    _on_opening(
        scene,
        lambda address: Path(address).parent.exists() and Path(address).parent.rename(f"{Path(address).parent}.gone"),
    )


def stalls_after_chunks(chunks, marker):
    """The scene's first chunks are stored, and the rest wait for the run to be told to stop."""
    left = iter(range(chunks))

    def stall(*_):
        if next(left, None) is None:
            marker.write_text(str(os.getpid()))
            while not workshop._stopping.is_set():
                time.sleep(0.01)

    _before(Store, "write", stall)


def counts_encoded_patches(tally):
    def note(_store, _view, covered, *_):
        with tally.open("a") as file:
            file.write("." * len(covered))

    _before(Store, "write", note)


def disk_is_full_at(size):
    """No file may grow past `size`: the system refuses the write, as it does on a full disk."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def no_worker_may_start():
    from rsmap.archive.worker import Worker

    _before(Worker, "send", lambda *_: os._exit(99))
