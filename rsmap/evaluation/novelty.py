"""Novelty on chips: some classes are withheld from the ontology, or a second set stands for the unknown."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rsmap.encoder import embed_text
from rsmap.errors import EvaluationError, UsageError
from rsmap.evaluation.chips import ChipSet, describe_method, encode_chips
from rsmap.evaluation.detection import detection, histogram
from rsmap.evaluation.metrics import Floats, Ints
from rsmap.mapping import Shots
from rsmap.mapping.novelty.methods import compare_novelty
from rsmap.oats import build_bank
from rsmap.ontology import Ontology
from rsmap.pipeline import DEVICE_LOCK, ChipPatches, Executor, Job, Selection, compute
from rsmap.pipeline.pool import choose
from rsmap.pipeline.progress import Stages
from rsmap.pipeline.store import Indices
from rsmap.profile import Profile, choose_profile


@dataclass(frozen=True)
class Trial:
    """One split into known and novel. Every number of shots is tested on the same chips."""

    ontology: Ontology
    """Of the known classes alone."""
    shots: Indices
    """(known classes that have chips, most shots) chip indices."""
    labels: Ints
    """The class in `ontology` of each row of `shots`."""
    tested: Indices
    novel: np.ndarray


def evaluate_novelty(
    job: Job,
    chips: ChipSet,
    unknown: Sequence[Path],
    withhold: str | float | Sequence[str] | None,
    shots: Sequence[int],
    trials: int,
    executor: Executor,
    stages: Stages,
) -> dict[str, Any]:
    """AUROC, AUPR and FPR95 of every method for each number of shots, as means over the trials."""
    settings = job.settings
    if job.examples or len(chips.legend.names) != len(job.ontology.classes):
        raise UsageError("a novelty test draws its own examples with --shots; drop --examples and any + in --mapping")
    rng = np.random.default_rng(settings.seed % 2**64)
    truth = np.concatenate([chips.truth, np.full(len(unknown), -1)])
    plans = [_plan_trial(job, truth, withhold, max(shots), rng) for _ in range(trials)]
    patches = encode_chips((*chips.paths, *unknown), settings, executor, stages)
    # A bundled profile may have seen the withheld classes, so one is used only when it is asked for by name.
    named = "none" if settings.profile == "auto" else settings.profile
    profile = choose_profile(named, job.ontology, patches.spec.fingerprint, None)

    figures: dict[tuple[int, str], list[dict[str, float]]] = defaultdict(list)
    histograms = {}
    with stages.stage("trials", trials * len(shots)) as advance:
        for trial in plans:
            for count in shots:
                for method, score in compute(executor, partial(_scores, job, trial, count, patches, profile)).items():
                    figures[count, method].append(detection(score, trial.novel))
                    if trial is plans[0] and count == max(shots):
                        histograms[method] = histogram(score, trial.novel)
                advance(1)
    return describe_method(job, patches, profile) | {
        "left_out": chips.left_out,
        "trials": [
            {
                "withheld": [name for name in job.ontology.names if name not in trial.ontology.names],
                "known_chips": int((~trial.novel).sum()),
                "novel_chips": int(trial.novel.sum()),
            }
            for trial in plans
        ],
        "novelty": [
            {"shots": count, "method": method}
            | {name: np.mean([one[name] for one in rows]) for name in rows[0]}
            | {"auroc_by_trial": [one["auroc"] for one in rows]}
            for (count, method), rows in figures.items()
        ],
        "histograms": histograms,
    }


def _plan_trial(
    job: Job, truth: Ints, withhold: str | float | Sequence[str] | None, most: int, rng: np.random.Generator
) -> Trial:
    ontology, present = job.ontology, np.unique(truth[truth >= 0])
    withheld = _withheld(withhold, ontology, present, rng)
    known = np.setdiff1d(present, withheld)
    if not len(known):
        raise UsageError("--withhold leaves no known class that has chips; withhold fewer")
    members = [rng.permutation(np.flatnonzero(truth == one)) for one in known]
    for one, some in zip(known, members, strict=True):
        if len(some) <= most:
            raise EvaluationError(
                f"{ontology.names[one]} has {len(some)} chips, too few for {most} shots; lower --shots"
            )
    shots = np.stack([some[:most] for some in members])
    (tested,) = choose([np.setdiff1d(np.arange(len(truth)), shots)], job.settings.pool_size, job.settings.seed)
    novel = ~np.isin(truth[tested], known)
    if novel.all() or not novel.any():
        raise EvaluationError("the test needs both known and novel chips; withhold a class that has some")
    reduced = ontology.subset([str(code) for one, code in enumerate(ontology.codes) if one not in withheld])
    return Trial(reduced, shots, np.array([reduced.index(ontology.codes[one]) for one in known]), tested, novel)


def _withheld(
    withhold: str | float | Sequence[str] | None, ontology: Ontology, present: Ints, rng: np.random.Generator
) -> list[int]:
    """A number below 1 is a share of the classes, drawn anew for each trial; anything else names them."""
    if withhold is None:
        return []
    items = [str(withhold)] if isinstance(withhold, str | int | float) else [str(one) for one in withhold]
    try:
        share = float(",".join(items))
    except ValueError:
        share = 1
    if 0 < share < 1:
        return [int(one) for one in rng.choice(present, max(1, round(share * len(present))), replace=False)]
    return [ontology.index(code) for code in ontology.subset(items).codes]


def _scores(job: Job, trial: Trial, count: int, patches: ChipPatches, profile: Profile | None) -> dict[str, Floats]:
    pool, settings = Selection((patches,), (trial.tested,)), job.settings
    features, shots = pool.features(), None
    device = features.embedding.device
    if count:
        label = torch.from_numpy(np.repeat(trial.labels, count)).to(device)
        whole = torch.full((len(label), 2), torch.nan, device=device)
        rows, weight = torch.arange(len(label), device=device), torch.ones(len(label), device=device)
        shots = Shots(patches.embed(trial.shots[:, :count].ravel()), rows, whole, label, weight)
    text, group = partial(embed_text, patches.spec), profile.groups.get("novelty") if profile else None
    with DEVICE_LOCK:
        bank = build_bank(trial.ontology, text, settings).to(device)
        scores = compare_novelty(
            features,
            trial.ontology,
            bank,
            text,
            settings,
            whole=job.ontology,
            profile=group,
            shots=shots,
            embed=pool.embed,
        )
    return {method: score.detach().float().cpu().numpy() for method, score in scores.items()}
