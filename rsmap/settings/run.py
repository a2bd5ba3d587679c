"""Every setting, declared once. The CLI, the config file, the Python API and run.json come from here."""

from typing import Literal

from pydantic import Field, PositiveInt

from rsmap.settings.fine import FineSettings
from rsmap.settings.length import Length
from rsmap.settings.oats import OatsSettings
from rsmap.settings.ood import OodSettings
from rsmap.settings.reading import ReadSettings
from rsmap.settings.section import Section


class ComputeSettings(Section):
    """Where and in what pieces the work runs. These never change a result beyond rounding."""

    device: str = "auto"
    """cpu, cuda, cuda:N or mps. By default the fastest one present."""
    chunk: PositiveInt | None = None
    """The side of a piece of work, in pixels."""
    workers: PositiveInt | None = None
    """Start a local cluster of this many workers, one per GPU."""
    scheduler: str | None = None
    """Join the Dask cluster at this address."""


class Settings(ReadSettings, ComputeSettings):
    """All that a run can be told."""

    ontology: str = "landcover"
    """A bundled ontology, a YAML file, or class names separated by commas."""
    classes: tuple[str, ...] = ()
    """Use only these classes, by code or name."""
    model: str = "clip"
    """A preset, an open_clip model, or a local checkpoint."""
    patch: Length | None = None
    """The side of a patch, in pixels (64) or metres (640m)."""
    stride: Length | None = None
    """The step between patches. By default the patch size."""
    detail: Literal["patch", "fine"] | None = None
    """One cell per stride, or cells several times finer. By default what the ontology says."""
    examples: tuple[str, ...] = ()
    """Labelled points or polygons, or a folder of chips per class."""
    examples_field: str | None = None
    """The column of the examples that holds the class. By default `class`."""
    profile: str = "auto"
    """A bundled profile, a profile file, or none. By default the bundled one that fits."""
    prior: Literal["scene", "uniform"] = "scene"
    """Class shares: estimated from the scene, or equal."""
    method: Literal["full", "paper", "zero-shot"] = "full"
    """What measures best, the two papers as written, or prompts and cosine alone."""
    quality: Literal["fast", "balanced", "best"] = "balanced"
    """Trades time for accuracy."""
    smooth: bool = True
    """Use neighbouring patches."""
    coverage: float | None = Field(None, gt=0, le=1)
    """Accept this share of the cells, the most confident first."""
    max_risk: float | None = Field(None, gt=0, lt=1)
    """Accept as many cells as keeps their expected error at or below this."""
    false_alarm: float = Field(0.01, gt=0, lt=1)
    """The share of ordinary ground that may be called novel."""
    min_area: float | None = Field(None, ge=0)
    """The smallest novel region, in hectares."""
    pool_size: PositiveInt = 4096
    """The most patches that the scene-wide fit sees."""
    seed: int = 0
    """Seeds the choice of the pool and all training."""
    oats: OatsSettings = OatsSettings()
    ood: OodSettings = OodSettings()
    fine: FineSettings = FineSettings()
