"""Cases that run in this process, with the model loaded."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

import rsmap
from benchmarks import inputs
from benchmarks.cases import TILE, Bench, Row
from benchmarks.loops import loop_rate
from rsmap.encoder import load_encoder, pick_device, plan_encoder
from rsmap.encoder.device import fast_dtype, staged
from rsmap.encoder.text import _encode as encode_uncached
from rsmap.oats import build_bank
from rsmap.ontology import load_ontology
from rsmap.settings import Settings

REPEATS = 3


def loops(bench: Bench) -> Iterator[Row]:
    """A CPU without half precision has no loop better than the plain one."""
    device = pick_device(bench.device)
    for name in ("plain", "tuned")[: 1 if fast_dtype(torch.device(device)) == torch.float32 else 2]:
        rate = loop_rate(bench.model, bench.scene("rgb", TILE), device, name == "tuned")
        yield Row(f"{name} open_clip loop, per 1,000 patches", 1000 / rate, 1000)


def encoder(bench: Bench) -> Iterator[Row]:
    """From uint8 pixels in main memory to features on the device."""
    settings, device = Settings(model=bench.model), pick_device(bench.device)
    side, repeats = (5, 1) if device == "cpu" else (64, REPEATS)
    for patch, cells, views in ((112, 14, 1), (64, 1, 1), (64, 1, 8)):
        spec = plan_encoder(settings, patch, cells)
        rgb = inputs.mirrored(inputs.sample(reflectance=False), range(side * patch), range(side * patch))
        block = (staged(part, torch.device(device)) for part in (rgb, np.ones(rgb.shape[1:], bool)))
        loaded = load_encoder(spec, device)
        encode = partial(loaded.encode, *block, (patch,) * 2, (patch,) * 2)
        encode()
        seconds = statistics.median(
            sum(_timed(partial(encode, view))[0] for view in range(views)) for _ in range(repeats)
        )
        name = f"encoder, {patch}-pixel patches at {spec.input_size}, views: {views}"
        yield Row(name, seconds, side**2, note=f"batch {loaded.batch:,}")

    prompts: list[str] = []

    def embed(texts: Any) -> torch.Tensor:
        prompts.extend(texts)
        return encode_uncached(bench.model, list(texts))

    encode_uncached(bench.model, ["warm"])
    seconds, _ = _timed(partial(build_bank, load_ontology(settings.ontology), embed, settings))
    yield Row("text encoder on the CPU, uncached", seconds, note=f"{len(prompts)} prompts")


def python(bench: Bench) -> Iterator[Row]:
    """From a compressed GeoTIFF to the written folder. Of several runs, the one with the median time."""
    gpu = pick_device(bench.device).startswith("cuda")
    scene = bench.scene("rgb", 2 * TILE if gpu else 4096)
    for name, options in (
        ("defaults", {}),
        ("64-pixel patches, fine detail", {"patch": 64}),
        ("64-pixel patches, patch detail", {"patch": 64, "detail": "patch"}),
    ):
        classify = partial(rsmap.classify, model=bench.model, device=bench.device, **options)
        classify(bench.scene("chip", 1))
        title = f"rsmap.classify, {name}"
        rows = [_classified(title, partial(classify, scene, bench.fresh())) for _ in range(REPEATS if gpu else 1)]
        yield sorted(rows, key=lambda row: row.seconds)[len(rows) // 2]


def methods(bench: Bench) -> Iterator[Row]:
    """What the fit on the pool adds to prompts and cosine. At full scale the scene is one full pool."""
    scene, folder = bench.scene("tiled", 4096), bench.fresh()
    options = {"model": bench.model, "device": bench.device, "ontology": "eurosat", "patch": 64, "overwrite": True}
    for method in ("zero-shot", "full", "paper"):
        classify = partial(rsmap.classify, scene, folder, method=method, **options)
        classify(seed=1)  # stores the views and the prompts that the method asks for
        yield _classified(f"from the store, --method {method}", classify)


def agreement(bench: Bench) -> Iterator[Row]:
    """The share of cells that get the same class on the device as on the CPU."""
    if pick_device(bench.device) == "cpu":
        return
    for ontology in ("landcover", "eurosat"):
        classify = partial(rsmap.classify, inputs.SAMPLE, model=bench.model, ontology=ontology)
        (seconds, ours), (_, theirs) = (_timed(partial(classify, device=name)) for name in (bench.device, "cpu"))
        same = float((ours.dataset["class"] == theirs.dataset["class"]).mean())
        shown = len(np.unique(theirs.dataset["class"]))
        yield Row(f"sample, {ontology}", seconds, note=f"{same:.2%} of cells as on the CPU, {shown} classes in the map")


def _classified(name: str, classify: Callable[[], rsmap.Result]) -> Row:
    if gpu := torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
    seconds, result = _timed(classify)
    note = f"GPU peak {torch.cuda.max_memory_allocated() / 1e9:.1f} GB" if gpu else ""
    return Row(name, seconds, result.run["grid"]["patches_with_data"], None, result.run["timings"], note)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = work()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - start, answer
