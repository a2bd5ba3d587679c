"""How much ground each class covers."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.ontology import Ontology
from rsmap.outputs.colours import CLOUD_COLOUR
from rsmap.outputs.layers import NODATA, Layers, cell_pixels
from rsmap.scene import Scene, cell_areas

STATES = ("accepted", "unsure", "novel", "unobserved")
UNOBSERVED = STATES.index("unobserved")
CLOUD_ROW = "unobserved (cloud)"
CONFIDENCE_BINS = 20
STRIP_CELLS = 1 << 20


@dataclass(frozen=True)
class Areas:
    """Areas in `unit`: true hectares, or pixels for a scene with no coordinates."""

    ontology: Ontology
    unit: str
    table: NDArray[np.float64]
    """(classes + 1, STATES). The last row is cloud that the map does not show as a class of its own."""
    by_confidence: NDArray[np.float64]
    """(CONFIDENCE_BINS, STATES)."""

    @property
    def total(self) -> float:
        return float(self.table.sum())

    def classes(self) -> list[dict[str, Any]]:
        """For run.json."""
        return [
            {"code": one.code, "name": one.name, "colour": one.colour} | self._entry(row)
            for one, row in zip(self.ontology.classes, self.table, strict=False)
        ]

    def summary(self) -> dict[str, Any]:
        return {"area_unit": self.unit} | self._entry(self.table.sum(0))

    def legend(self) -> list[dict[str, Any]]:
        """What covers any ground, largest first."""
        cloud = {"code": None, "name": CLOUD_ROW, "colour": CLOUD_COLOUR} | self._entry(self.table[-1])
        return sorted((one for one in [*self.classes(), cloud] if one["share"]), key=lambda one: -one["share"])

    def write(self, path: Path) -> None:
        rows = [[one.code, one.name] for one in self.ontology.classes] + [["", CLOUD_ROW]] * bool(self.table[-1].any())
        header = ["code", "class", *(f"{state}_{self.unit}" for state in STATES)]
        write_table(path, header, ([*row, *map(_rounded, areas)] for row, areas in zip(rows, self.table, strict=False)))

    def _entry(self, row: NDArray[np.float64]) -> dict[str, Any]:
        whole = {"area": _rounded(row.sum()), "share": float(row.sum() / (self.total or 1))}
        return whole | dict(zip(STATES, map(_rounded, row), strict=True))


def measure_areas(layers: Layers, ontology: Ontology, scene: Scene) -> Areas:
    """Sum the cells strip by strip, which keeps memory flat."""
    across, down = cell_pixels(layers, scene)
    hectares = cell_areas(layers.transform, layers.shape, layers.crs)
    per_cell = np.broadcast_to(across * down if hectares is None else hectares, layers.shape)
    rows_inside = np.clip(scene.shape[0] / down - np.arange(layers.shape[0]), 0, 1)
    cols_inside = np.clip(scene.shape[1] / across - np.arange(layers.shape[1]), 0, 1)
    count, states = len(ontology.classes), len(STATES)
    position = np.full(max(ontology.codes) + 1, count, np.intp)
    position[list(ontology.codes)] = range(count)
    hides = np.array([*(one.unobserved for one in ontology.classes), True])
    table, by_confidence = np.zeros((count + 1) * states), np.zeros(CONFIDENCE_BINS * states)
    step = max(1, STRIP_CELLS // layers.shape[1])
    for start in range(0, layers.shape[0], step):
        strip = slice(start, start + step)
        row, cloud, abstain = position[layers.classes[strip]], layers.unobserved[strip], layers.abstain[strip]
        state = np.where(cloud | hides[row], UNOBSERVED, abstain)
        row[cloud & ~hides[row]] = count
        # What the scene's own cloud mask hides is nodata in the rasters, yet it is unobserved ground.
        masked = cloud * np.outer(rows_inside[strip], cols_inside)
        area = (per_cell[strip] * np.where(abstain == NODATA, masked, layers.cover[strip])).ravel()
        level = np.fmax(layers.confidence[strip] * CONFIDENCE_BINS, 0).astype(np.intp).clip(max=CONFIDENCE_BINS - 1)
        table += np.bincount((row * states + state).ravel(), area, len(table))
        by_confidence += np.bincount((level * states + state).ravel(), area, len(by_confidence))
    unit = "pixels" if hectares is None else "ha"
    return Areas(ontology, unit, table.reshape(-1, states), by_confidence.reshape(-1, states))


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A CSV file that a spreadsheet opens as UTF-8, and in which no text is taken for a formula."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([_as_text(value) for value in row] for row in (header, *rows))


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _rounded(area: float) -> float:
    return round(float(area), 4)  # a square metre
