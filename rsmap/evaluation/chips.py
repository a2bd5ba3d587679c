"""A method on folders of chips, fitted and scored by the code that maps a scene."""

import hashlib
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rsmap.encoder import embed_text, plan_encoder
from rsmap.errors import EvaluationError, UsageError
from rsmap.evaluation.legend import IGNORE, CodeMapping, Legend, match_legend, read_mapping
from rsmap.evaluation.metrics import Floats, Ints, Samples, ambiguity_budgets, headline, measure
from rsmap.examples import chip_size, find_chips
from rsmap.mapping import Layout, Mapper, score_block
from rsmap.mapping.classes import fit_classifier
from rsmap.oats import ablation_ladder, accept_threshold, build_bank
from rsmap.ontology import load_ontology
from rsmap.ontology.names import spelling
from rsmap.paths import cache_folder
from rsmap.pipeline import DEVICE_LOCK, ChipPatches, Executor, Job, Selection, compute
from rsmap.pipeline.fitting import Fitting, labelled
from rsmap.pipeline.pool import choose, encode, load_pool
from rsmap.pipeline.progress import Stages
from rsmap.profile import Profile, choose_profile
from rsmap.settings import Settings

BATCH = 1024


@dataclass(frozen=True)
class ChipSet:
    """Chips with their true classes. The truth goes into scores, and never into a fit."""

    paths: tuple[Path, ...]
    truth: Ints
    legend: Legend
    left_out: dict[str, int]


def sample_chips(folder: Path, per_class: int | None, seed: int) -> dict[str, list[Path]]:
    """A seeded draw from each subfolder."""
    rng = np.random.default_rng(seed % 2**64)
    found = find_chips(folder).items()
    return {name: [paths[i] for i in np.sort(rng.permutation(len(paths))[:per_class])] for name, paths in found}


def read_chip_set(folder: Path, job: Job, mapping: CodeMapping, per_class: int | None) -> ChipSet:
    """The chips of the job's classes, less any whose content served as an example."""
    if job.examples and job.examples.layers:
        raise UsageError("points and polygons have no place on chips; give --examples a folder of chips")
    found, targets = sample_chips(folder, per_class, job.settings.seed), read_mapping(mapping)
    whole = load_ontology(job.settings.ontology)
    dropped = {one for one, name in enumerate(whole.names) if name not in job.ontology.names}
    targets = {spelling(name): [IGNORE] for name in found if whole.find(name) in dropped} | targets
    legend = match_legend(found, targets, job.ontology, folder)
    pairs = [(path, legend.of_value[name]) for name, paths in found.items() for path in paths]
    labelled_pairs = [(path, label) for path, label in pairs if label >= 0]
    served = {_content(path) for path, _ in job.examples.chips} if job.examples else set()
    kept = [(path, label) for path, label in labelled_pairs if not served or _content(path) not in served]
    if not kept:
        raise EvaluationError(f"every chip of {folder} is ignored or served as an example; keep some for the test")
    left_out = {"ignored": len(pairs) - len(labelled_pairs), "served as examples": len(labelled_pairs) - len(kept)}
    paths, truth = zip(*kept, strict=True)
    return ChipSet(paths, np.array(truth), legend, {reason: count for reason, count in left_out.items() if count})


def encode_chips(paths: tuple[Path, ...], settings: Settings, executor: Executor, stages: Stages) -> ChipPatches:
    """The store lies in the cache, so that trying other settings costs no second pass."""
    size = chip_size(paths, settings.patch)
    patches = ChipPatches(paths, size, plan_encoder(settings, size, 1), cache_folder("chips"), settings.device)
    encode([patches], [np.arange(patches.count)], executor, stages)
    return patches


def describe_method(job: Job, patches: ChipPatches, profile: Profile | None) -> dict[str, Any]:
    return {
        "ontology": job.ontology.name,
        "settings": job.shown_settings(),
        "model": {"name": patches.spec.model, "fingerprint": patches.spec.fingerprint, "chip_pixels": patches.size},
        "profile": profile and {"name": profile.name, "fingerprint": profile.fingerprint, "credit": profile.credit},
    }


def evaluate_chips(job: Job, chips: ChipSet, ablate: bool, executor: Executor, stages: Stages) -> dict[str, Any]:
    """The figures of the job's method, and with `ablate` those of each rung of the paper's table 3."""
    patches = encode_chips(chips.paths, job.settings, executor, stages)
    profile = choose_profile(job.settings.profile, job.ontology, patches.spec.fingerprint, None)
    settings = job.settings.model_copy(update={"smooth": False})
    pool = Selection((patches,), choose([np.arange(patches.count)], settings.pool_size, settings.seed))
    examples = labelled(job, [], patches.size, patches.spec)
    fitting = Fitting(pool, examples, job.ontology, profile, settings, Layout(fine=False))
    with stages.stage("score"):
        mapper = compute(executor, fitting.mapper)
        samples, probabilities = compute(executor, partial(_score, mapper, chips, patches))
    legend = chips.legend
    report = describe_method(job, patches, profile) | {"mapping": legend.describe(), "left_out": chips.left_out}
    report |= measure(samples, legend.names, legend.parents, settings.seed)
    report["diagnostics"] = mapper.diagnostics
    if len(legend.names) == len(job.ontology.classes):
        report["ambiguity_budgets"] = ambiguity_budgets(probabilities, chips.truth, job.ontology)
    if ablate:
        ladder, rows = ablation_ladder(settings), []
        with stages.stage("ablate", len(ladder)) as advance:
            for name, rung in ladder:
                start = time.perf_counter()
                refitted = compute(executor, partial(_refit, mapper, replace(fitting, settings=rung)))
                samples, _ = compute(executor, partial(_score, refitted, chips, patches))
                row = {"stage": name, **headline(samples, len(legend.names)), "seconds": time.perf_counter() - start}
                rows.append(row | {"diagnostics": refitted.diagnostics})
                advance(1)
        report["ablation"] = rows
    return report


def _refit(mapper: Mapper, fitting: Fitting) -> Mapper:
    """The mapper with another classifier. Its novelty stays, since fitting that would hide each stage's time."""
    pool, shots, settings = load_pool(fitting.pool), fitting.shots(), fitting.settings
    ontology, device = fitting.ontology, pool.index.device
    with DEVICE_LOCK:
        bank = build_bank(ontology, partial(embed_text, fitting.pool.sources[0].spec), settings).to(device)
        known = mapper.novelty.known.to(device)
        fitted = fit_classifier(pool, known, ontology, bank, fitting.profile, shots, settings, fitting.layout)
    return replace(
        mapper,
        classifier=fitted.classifier.to("cpu"),
        accept_threshold=accept_threshold(fitted.confidences, settings.coverage, settings.max_risk),
        diagnostics=fitted.classifier.patches.diagnostics,
    )


def _score(mapper: Mapper, chips: ChipSet, patches: ChipPatches) -> tuple[Samples, Floats]:
    """Chips are scored as a scene of one column, in which no patch has neighbours."""
    every, parts = np.arange(patches.count), []
    for start in range(0, patches.count, BATCH):
        batch = Selection((patches,), (every[start : start + BATCH],))
        features = batch.features()
        with DEVICE_LOCK:
            placed = mapper.to(features.embedding.device)
            cells = score_block(placed, features, (len(features), 1), (start, 0), batch.embed)
            every_class = placed.classifier.patches.predict(features, batch.embed)
            scores = cells.top3[..., 0].T, cells.confidence[:, 0], every_class
        parts.append([values.cpu().numpy() for values in scores])
    top3, confidence, probabilities = map(np.concatenate, zip(*parts, strict=True))
    accepted = confidence >= mapper.accept_threshold
    return Samples(chips.truth, chips.legend.merge(top3.T), confidence, accepted), probabilities


def _content(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()
