"""python -m training.chip_scores DATA: the tables of docs/benchmarks.md."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.encoder import Features, embed_text, pick_device
from rsmap.evaluation.metrics import Samples, headline
from rsmap.mapping.patches import fit_patches
from rsmap.oats import PromptBank, ablation_ladder, accept_threshold, build_bank, shortlist
from rsmap.ontology import Ontology, load_ontology
from rsmap.paths import cache_folder
from rsmap.profile import choose_profile
from rsmap.settings import Settings
from training.chip_sets import SIDES, ChipSet, held_out

Rows = Iterator[tuple[str, dict[str, Any]]]
UNIFORM, ZERO_SHOT = Settings(prior="uniform"), Settings(method="zero-shot")
SHOWN = ("top1", "top3", "ece", "coverage", "selective_accuracy")
SEEDS = 5
PRESENT = (1, 1, 1, 2, 2, 3, 5, 10)
"""The classes in each skewed pool of a seed."""
SKEWED_POOL = 400


@dataclass(frozen=True)
class Bench:
    chips: ChipSet
    features: Features

    def bank(self, settings: Settings, ontology: Ontology | None = None) -> PromptBank:
        return build_bank(ontology or load_ontology(self.chips.name), partial(embed_text, self.chips.spec), settings)

    def reworded(self, kept: slice) -> Ontology:
        """The names, with only these of their descriptions."""
        lands = load_ontology(self.chips.name).classes
        classes = [{"name": land.name, "descriptions": land.descriptions[kept]} for land in lands]
        return Ontology.model_validate({"name": "reworded", "classes": classes})

    def classify(
        self, settings: Settings, rows: Tensor | slice = slice(None), ontology: Ontology | None = None, **known: Any
    ) -> tuple[Tensor, Tensor]:
        """The probabilities and labels of the held-out chips of a pool."""
        pool, held = self.features[rows], held_out(self.chips.labels)[rows]
        model = fit_patches(pool, self.bank(settings, ontology), settings, **known)
        return model.predict(pool[held]), self.chips.labels[rows][held]


def figures(probabilities: Tensor, labels: Tensor) -> dict[str, float]:
    confidence = probabilities.amax(1)
    columns = (labels, shortlist(probabilities).T, confidence, confidence >= accept_threshold(confidence))
    found = headline(Samples(*(column.numpy() for column in columns)), probabilities.shape[1])
    return {name: found[name] for name in SHOWN}


def top1(probabilities: Tensor, labels: Tensor) -> float:
    return figures(probabilities, labels)["top1"]


def balanced(bench: Bench) -> Rows:
    labels = bench.chips.labels
    yield "uniform prior", figures(*bench.classify(UNIFORM))
    model = fit_patches(bench.features, bench.bank(UNIFORM), UNIFORM)
    yield "uniform prior, tuning chips scored too", figures(model.predict(bench.features), labels)
    yield "scene prior", figures(*bench.classify(Settings()))
    yield "zero-shot", figures(*bench.classify(ZERO_SHOT))


def spread(bench: Bench) -> Rows:
    held = held_out(bench.chips.labels)
    for seed in range(SEEDS):
        drawn = held | (torch.rand(len(held), generator=torch.Generator().manual_seed(seed)) < 2 / 3)
        yield f"seed {seed}", figures(*bench.classify(UNIFORM, drawn))
    wordings = {f"description {one + 1} alone": slice(one, one + 1) for one in range(3)} | {"names alone": slice(0)}
    for name, kept in wordings.items():
        yield name, figures(*bench.classify(UNIFORM, ontology=bench.reworded(kept)))


def skewed(bench: Bench) -> Rows:
    """The mean top-1 of pools with few classes, at its lowest and highest over the seeds."""
    labels, names = bench.chips.labels, bench.reworded(slice(0))
    pools = [rows for seed in range(SEEDS) for rows in _skewed_pools(labels, np.random.default_rng(seed))]
    profile = choose_profile("eurosat", names, bench.chips.spec.fingerprint, None)
    taught = torch.cat([(labels == label).nonzero()[[0, 1, 2, 4, 5], 0] for label in labels.unique()])
    cases: dict[str, tuple[Settings, dict[str, Any]]] = {
        "default": (Settings(), {"profile": profile}),
        "no profile": (Settings(), {}),
        "zero-shot": (ZERO_SHOT, {}),
        "paper": (Settings(method="paper"), {}),
        "names, zero-shot": (ZERO_SHOT, {"ontology": names}),
        "names, no profile": (Settings(), {"ontology": names}),
        "names, profile": (Settings(), {"ontology": names, "profile": profile}),
        "names, 5 examples": (Settings(), {"ontology": names, "shots": (bench.features[taught], labels[taught])}),
    }
    for name, (settings, known) in cases.items():
        results = [bench.classify(settings, rows, **known) for rows in pools]
        by_seed = np.reshape([top1(*result) for result in results], (SEEDS, -1)).mean(1)
        ece = figures(*(torch.cat(parts) for parts in zip(*results, strict=True)))["ece"]
        yield name, {"top1": by_seed.mean(), "lowest": by_seed.min(), "highest": by_seed.max(), "ece": ece}


def _skewed_pools(labels: Tensor, rng: np.random.Generator) -> Iterator[Tensor]:
    for present in PRESENT:
        counts = np.ceil(SKEWED_POOL * rng.dirichlet(np.full(present, 0.7))).astype(int)
        classes = rng.choice(labels.unique().numpy(), present, replace=False)
        drawn = [rng.permutation(np.flatnonzero(labels == c))[:count] for c, count in zip(classes, counts, strict=True)]
        yield torch.from_numpy(np.concatenate(drawn))


def ladder(bench: Bench, work: Path) -> Rows:
    """The pool is the held-out chips, since only they are encoded in every view."""
    held = held_out(bench.chips.labels)
    views = [bench.features[held], *(bench.chips.stored(work, view) for view in range(1, UNIFORM.oats.views.count))]
    qualities = [(f"quality {name}", UNIFORM.model_copy(update={"quality": name})) for name in ("fast", "best")]

    def embed(rows: Tensor, view: int) -> Features:
        return views[view][rows]

    for name, settings in ablation_ladder(UNIFORM) + qualities:
        bank, start = bench.bank(settings), time.process_time()
        probabilities = fit_patches(views[0], bank, settings, embed=embed).predict(views[0], embed)
        seconds = time.process_time() - start
        yield name, figures(probabilities, bench.chips.labels[held]) | {"core seconds": seconds}


def backbones(bench: Bench, folder: Path) -> Rows:
    """Published embeddings of WHU-RS19 stand in for the features and the prompts. They have no earlier layers."""
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            image, text = (normalize(torch.from_numpy(file[key]).float(), dim=1) for key in ("image", "text"))
            labels = torch.from_numpy(file["label"]).long()
        features = replace(bench.features[: len(image)], embedding=image, appearance=image[:, :0, None])
        bank = replace(bench.bank(UNIFORM, load_ontology("whurs19")), prototypes=text, directions=text, bare=text)
        methods = {"zero-shot": ZERO_SHOT, "scene prior": Settings(), "uniform prior": UNIFORM}
        found = {name: fit_patches(features, bank, one).predict(features) for name, one in methods.items()}
        held = held_out(labels)
        row = {name: top1(probabilities, labels) for name, probabilities in found.items()}
        yield path.stem, row | {"held out": top1(found["uniform prior"][held], labels[held])}


def show(title: str, rows: Rows) -> None:
    click.echo(f"\n{title}\n{pd.DataFrame(dict(rows)).T.round(3).to_string()}")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=click.Path(path_type=Path), help="Keeps what has been encoded. By default in the cache.")
@click.option("--device", default="auto")
def main(data: Path, work: Path | None, device: str) -> None:
    """Score patch classification on the held-out chips in DATA."""
    work = work or cache_folder("training")
    work.mkdir(parents=True, exist_ok=True)
    sets = [ChipSet(name, data, pick_device(device)) for name in SIDES]
    benches = {chips.name: Bench(chips, chips.stored(work)) for chips in sets}
    for name, bench in benches.items():
        show(f"{name}, balanced", balanced(bench))
        show(f"{name}, spread", spread(bench))
    show("eurosat, skewed", skewed(benches["eurosat"]))
    show("eurosat, ladder", ladder(benches["eurosat"], work))
    show("WHU-RS19 embeddings", backbones(benches["eurosat"], data / "whurs19_embeddings"))


if __name__ == "__main__":
    main()
