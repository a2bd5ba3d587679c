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
from rsmap.encoder.text import _encode as encode_uncached
from rsmap.oats import build_bank
from rsmap.ontology import load_ontology
from rsmap.settings import Settings

REPEATS = 3


def loops(bench: Bench) -> Iterator[Row]:
    for name, tuned in (("plain open_clip loop", False), ("tuned open_clip loop", True)):
        rate = loop_rate(bench.model, bench.scene("rgb", TILE), pick_device(bench.device), tuned)
        yield Row(f"{name}, per 1,000 patches", 1000 / rate, 1000)


def encoder(bench: Bench) -> Iterator[Row]:
    """From uint8 pixels in main memory to features on the device."""
    settings, device = Settings(model=bench.model), pick_device(bench.device)
    side = 8 if device == "cpu" else 64
    for patch, cells, views in ((64, 1, 1), (112, 14, 1), (64, 1, 8)):
        spec = plan_encoder(settings, patch, cells)
        rgb = inputs.mirrored(inputs.sample(reflectance=False), range(side * patch), range(side * patch))
        encode = partial(
            load_encoder(spec, device).encode, rgb, np.ones(rgb.shape[1:], bool), (patch,) * 2, (patch,) * 2
        )
        encode()
        seconds = statistics.median(
            sum(_timed(partial(encode, view))[0] for view in range(views)) for _ in range(REPEATS)
        )
        yield Row(f"encoder, {patch}-pixel patches at {spec.input_size}, views: {views}", seconds, side**2)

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
        ("64-pixel patches", {"patch": 64, "detail": "patch"}),
        ("64-pixel patches, fine", {"patch": 64}),
    ):
        classify = partial(rsmap.classify, model=bench.model, device=bench.device, **options)
        classify(bench.scene("chip", 1))
        runs = [_timed(partial(classify, scene, bench.fresh())) for _ in range(REPEATS if gpu else 1)]
        seconds, result = sorted(runs, key=lambda run: run[0])[len(runs) // 2]
        note = f"GPU peak {torch.cuda.max_memory_allocated() / 1e9:.1f} GB" if gpu else ""
        patches, stages = result.run["grid"]["patches_with_data"], result.run["timings"]
        yield Row(f"rsmap.classify, {name}", seconds, patches, None, stages, note)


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


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = work()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - start, answer
