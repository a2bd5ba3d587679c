"""The pool that an archive keeps, so that later scenes are judged as the first were.

The file holds the features that the fit saw, not the fit: those do not change with the methods, so any release can
fit on them. It is safetensors with a JSON header, and opening it runs no code.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from rsmap.archive.entry import stamp_of
from rsmap.encoder import Features, pick_device
from rsmap.errors import ArchiveError
from rsmap.mapping import Mapper, Pool, Shots, fit_mapper
from rsmap.paths import replacing
from rsmap.pipeline import DEVICE_LOCK, Plan
from rsmap.pipeline.fitting import Fitting
from rsmap.pipeline.pool import load_pool

FORMAT_VERSION = 1
HEADER_KEY = "rsmap_pool"
LAYOUT_FIELDS = ("overlap", "columns", "pixel_size")
"""What may differ between scenes of one kind. The pool's own values are kept, so that every scene gets one fit."""
SHOT_FIELDS = ("patch", "position", "label", "weight")

Tensors = Mapping[str, Tensor]

_fitted: dict[tuple[Path, int, str], Mapper] = {}


def keep_pool(path: Path, fitting: Fitting, plan: Plan, scenes: Sequence[str]) -> None:
    """Write the pool, the examples, and whichever further views of the pool a fit asks for."""
    pool, shots = load_pool(fitting.pool), fitting.shots()
    asked: dict[int, list[Tensor]] = defaultdict(list)

    def embed(rows: Tensor, view: int) -> Features:
        asked[view].append(rows.cpu())
        return fitting.pool.embed(rows, view)

    _fit(replace(pool, embed=embed), shots, plan)
    tensors = _named("view0", pool.features.pack() | {"index": pool.index})
    for view in asked.keys() - {0}:
        rows = torch.cat(asked[view]).unique()
        tensors |= _named(f"view{view}", fitting.pool.embed(rows, view).pack() | {"rows": rows})
    if shots:
        tensors |= _named("examples", shots.features.pack() | {name: getattr(shots, name) for name in SHOT_FIELDS})
    layout = {name: getattr(plan.layout, name) for name in LAYOUT_FIELDS}
    header = {"format_version": FORMAT_VERSION, "scenes": list(scenes), "layout": layout}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary:
        temporary.write_bytes(save(tensors, {HEADER_KEY: json.dumps(header)}))


def pool_mapper(path: Path, plan: Plan) -> Mapper:
    """Fitted once in each process, for each version of the file and the job: a cluster's worker outlives a run."""
    version = path, path.stat().st_mtime_ns, stamp_of([plan.job.key, plan.kind])
    with DEVICE_LOCK:
        if version not in _fitted:
            _fitted[version] = _fit(*_read(path, plan))
        return _fitted[version]


def _fit(pool: Pool, shots: Shots | None, plan: Plan) -> Mapper:
    job = plan.job
    with DEVICE_LOCK:
        return fit_mapper(pool, job.ontology, plan.spec, plan.profile, shots, job.settings, plan.layout).to("cpu")


def _read(path: Path, plan: Plan) -> tuple[Pool, Shots | None, Plan]:
    device = pick_device(plan.job.settings.device)
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()[HEADER_KEY])
            if (version := header["format_version"]) > FORMAT_VERSION:
                raise ArchiveError(f"{path} has format version {version}, from a newer rsmap; upgrade rsmap")
            for key in file.keys():  # noqa: SIM118  (it is no dict)
                part, name = key.split("/")
                parts[part][name] = file.get_tensor(key).to(device)
        base, given = parts["view0"], parts.get("examples")
        pool = Pool(Features.unpack(base), base["index"], partial(_embed, parts))
        shots = Shots(Features.unpack(given), **{name: given[name] for name in SHOT_FIELDS}) if given else None
        return pool, shots, replace(plan, layout=replace(plan.layout, **header["layout"]))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ArchiveError(f"the pool {path} is damaged; restore it, or delete it to have a new one drawn") from error


def _embed(parts: Mapping[str, Tensors], rows: Tensor, view: int) -> Features:
    """The base view stands in for one that the first fit did not ask for, since the pixels may be gone."""
    base = Features.unpack(parts["view0"])[rows]
    if not view or not len(kept_rows := parts.get(f"view{view}", {}).get("rows", rows[:0])):
        return base
    rows = rows.to(kept_rows.device)
    place = torch.searchsorted(kept_rows, rows).clamp_max(len(kept_rows) - 1)
    is_kept = kept_rows[place] == rows
    for name, values in base.pack().items():
        values[is_kept] = parts[f"view{view}"][name][place[is_kept]]
    return base


def _named(part: str, tensors: Tensors) -> dict[str, Tensor]:
    return {f"{part}/{name}": values.cpu().contiguous() for name, values in tensors.items()}
