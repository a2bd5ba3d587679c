"""Real runs of rsmap in processes of their own, forked from one that has imported torch already."""

import json
import multiprocessing
import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

PATIENCE = 180
QUICK = ["--ontology", "water,forest,town", "--method", "zero-shot", "--patch", "32", "--profile", "none"]


def write_scene(path, seed=0, side=64, crs="EPSG:32633", corner=(500_000, 5_000_000), **options):
    """Blotches of colour, dated an hour back so that the file is not taken for one still being copied."""
    rng = np.random.default_rng(seed)
    pixels = np.kron(rng.integers(30, 200, (3, side // 16, side // 16)), np.ones((16, 16))) + rng.integers(0, 40, side)
    path.parent.mkdir(parents=True, exist_ok=True)
    profile = {"driver": "GTiff", "width": side, "height": side, "count": 3, "dtype": "uint8", "crs": crs} | options
    with rasterio.open(path, "w", transform=Affine(10, 0, corner[0], 0, -10, corner[1]), **profile) as file:
        file.write(pixels.astype(np.uint8))
    return settled(path)


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"pixels")
        settled(root / name)


def settled(path):
    os.utime(path, (time.time() - 3600,) * 2)
    return path


def written(output):
    """When each finished result's class raster was written, by scene."""
    folders = [marker.parent for marker in output.rglob("run.json") if ".rsmap" not in marker.parts]
    return {folder.relative_to(output).as_posix(): (folder / "class.tif").stat().st_mtime_ns for folder in folders}


def maps(output):
    """The pixels of every result."""
    found = {}
    for scene in written(output):
        for name in ("class", "confidence", "abstain", "ood"):
            with rasterio.open(output / scene / f"{name}.tif") as raster:
                found[scene, name] = raster.read().tobytes()
    return found


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the run did not get that far"
        time.sleep(0.01)


@dataclass
class Command:
    process: multiprocessing.Process
    log: Path

    @property
    def text(self):
        return self.log.read_text() if self.log.exists() else ""

    def events(self, *kinds):
        lines = [line for line in self.text.splitlines(keepends=True) if line.startswith("{") and line.endswith("\n")]
        return [event for event in map(json.loads, lines) if event["event"] in kinds]

    def scenes(self, *kinds):
        return sorted(event["scene"] for event in self.events(*kinds))

    def finish(self, status):
        self.process.join(PATIENCE)
        assert self.process.exitcode == status, self.text
        assert "Traceback" not in self.text, self.text
        return self

    def kill(self):
        """The whole group, as a power cut or the end of a Slurm job would."""
        if self.process.exitcode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.join()


def start(arguments, log, hook=None):
    """`hook` runs in the new process first, to stage a fault."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.archive.warm"])
    process = context.Process(target=_run, args=(list(map(str, arguments)), log, dict(os.environ), hook))
    process.start()
    wait_for(lambda: log.exists() or process.exitcode is not None)
    return Command(process, log)


def _run(arguments, log, environment, hook):
    import torch

    from rsmap.archive import dispatch, worker
    from rsmap.cli import main

    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    torch.set_num_threads(1)
    worker.START_METHOD, dispatch.PAUSES = "fork", (0.01, 0.01)
    if hook:
        hook()
    main(arguments)
