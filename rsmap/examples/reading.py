"""The user's labels, gathered from all the paths given and matched to classes."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from rsmap.errors import ExamplesError
from rsmap.examples.chips import find_chips
from rsmap.examples.table import DEGREES
from rsmap.examples.vectors import LabelledLayer, read_labels
from rsmap.ontology import Ontology
from rsmap.ontology.names import spelling

MAX_EXAMPLE_CHIPS = 50_000
SLIP = 0.85
"""A new name this similar to a known one is taken for a slip of the finger."""


@dataclass(frozen=True)
class Examples:
    """Labels that belong to no scene yet."""

    ontology: Ontology
    """The one given, plus the classes that were named on novel regions."""
    layers: tuple[LabelledLayer, ...]
    chips: tuple[tuple[Path, int], ...]
    """Image files, each with the index of its class."""
    fingerprint: str
    """Stands for the labels, whatever their files, order, spelling and CRS."""


def read_examples(paths: Sequence[str | Path], field: str | None, ontology: Ontology) -> Examples:
    """Read vector files, tables of coordinates, folders of chips and result folders."""
    layers: list[LabelledLayer] = []
    folders: dict[Path, list[Path]] = {}
    for path in (Path(given).expanduser() for given in paths):
        if (path / "review.gpkg").is_file():
            for file in filter(Path.is_file, (path / "review.gpkg", path / "novel.gpkg")):
                layers += read_labels(file, field)
        elif path.is_dir() and path.suffix.lower() != ".gdb":
            folders |= {path / name: files for name, files in find_chips(path).items()}
        else:
            layers += read_labels(path, field)
    layers = [layer for layer in layers if layer.values]
    if paths and not layers and not folders:
        raise ExamplesError(
            f"no row of {', '.join(map(str, paths))} has a class; fill some in and save the edits, or drop --examples"
        )
    if sum(map(len, folders.values())) > MAX_EXAMPLE_CHIPS:
        raise ExamplesError(f"the examples hold more chips than the limit of {MAX_EXAMPLE_CHIPS:,}; pass a sample")
    ontology = ontology.extended(_new_names(layers, ontology))
    chips: dict[Path, int] = {}
    for folder, files in folders.items():
        chips |= dict.fromkeys(files, class_of(folder.name, ontology, str(folder)))
    return Examples(ontology, tuple(layers), tuple(chips.items()), _fingerprint(layers, chips, ontology))


def class_of(value: str, ontology: Ontology, where: str) -> int:
    """The index of the class that a label names."""
    if (index := ontology.find(value)) is None:
        remedy = "save the file as UTF-8" if "\ufffd" in value else ontology.remedy(value)
        raise ExamplesError(f"{where}: {value!r} is not a class of {ontology.name}; {remedy}")
    return index


def classes_of(layer: LabelledLayer, ontology: Ontology) -> list[int]:
    """The class index of each row."""
    first = {value: position for position, value in reversed(list(enumerate(layer.values)))}
    index = {value: class_of(value, ontology, layer.where(first[value])) for value in dict.fromkeys(layer.values)}
    return [index[value] for value in layer.values]


def _new_names(layers: Iterable[LabelledLayer], ontology: Ontology) -> list[str]:
    """Only a reviewed region, or its copy in review.gpkg, may bring a new class; elsewhere it is a mistake."""
    known = [spelling(name) for name in ontology.names]
    order: dict[str, float] = {}
    for layer in layers:
        if spelling(layer.column) != "review" and layer.name != "review_areas":
            continue
        codes = _codes_of_last_run(layer.path)
        for value in set(layer.values):
            is_name = any(map(str.isalpha, value)) and "\ufffd" not in value
            if is_name and not get_close_matches(spelling(value), known, n=1, cutoff=SLIP):
                order[value] = min(order.get(value, np.inf), codes.get(spelling(value), np.inf))
    return sorted(order, key=lambda name: (order[name], name.casefold(), name))


def _codes_of_last_run(path: Path) -> dict[str, int]:
    """Classes added in earlier rounds come first, and so keep their codes."""
    try:
        classes = json.loads(path.with_name("run.json").read_bytes())["classes"]
        return {spelling(one["name"]): int(one["code"]) for one in classes}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _fingerprint(layers: Iterable[LabelledLayer], chips: dict[Path, int], ontology: Ontology) -> str:
    items = {
        f"{ontology.names[label]}:{hashlib.sha256(path.read_bytes()).hexdigest()}" for path, label in chips.items()
    }
    for layer in layers:
        shapes = layer.shapes.to_crs(DEGREES) if layer.shapes.crs else layer.shapes
        # Seven decimals of a degree are a centimetre, so a copy in another CRS is the same label.
        parts = shapes.reset_index(drop=True).explode().normalize().to_wkt(rounding_precision=7)
        labels = classes_of(layer, ontology)
        items |= {f"{ontology.names[labels[row]]}:{text}" for row, text in parts.items()}
    return hashlib.sha256("\n".join(sorted(items)).encode()).hexdigest()[:16]
