"""All that is settled before a pixel is encoded: the job for any scene, and the plan for one."""

import math
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rsmap.encoder import EncoderSpec, plan_encoder
from rsmap.encoder.card import digest
from rsmap.errors import MissedError, UsageError
from rsmap.examples import Examples, Placed, place_examples, read_examples
from rsmap.mapping import Layout, cells_per_stride
from rsmap.ontology import Ontology, load_ontology
from rsmap.ood.vocabulary import load_vocabulary
from rsmap.pipeline.patches import ScenePatches
from rsmap.profile import Profile, choose_profile
from rsmap.scene import PatchGrid, Scene, chunk_shape, open_scene, plan_grid, redact
from rsmap.settings import ComputeSettings, Settings

if TYPE_CHECKING:
    import xarray

# Patches that are read and encoded at once. A CPU saves its work every few seconds; a GPU wants full batches.
CPU_CHUNK, GPU_CHUNK = 256, 1024
MOST_CHUNK_PIXELS = 4096**2


@dataclass(frozen=True)
class Job:
    """The settings, with the files that they name read."""

    settings: Settings
    ontology: Ontology
    examples: Examples | None
    vocabulary: str
    """The fingerprint of the names that novel ground may get."""

    @property
    def detail(self) -> str:
        return self.settings.detail or self.ontology.detail

    @property
    def key(self) -> dict[str, Any]:
        """What decides a result besides the scene. The ontology and the examples count by content, not by path."""
        by_content = {"ontology", "classes", "examples", "examples_field", "detail"}
        return {
            "rsmap": version("rsmap"),
            "ontology": f"{self.ontology.name}, {len(self.ontology.classes)} classes, {self.ontology.fingerprint}",
            "examples": self.examples.fingerprint if self.examples else None,
            "vocabulary": self.vocabulary,
            "detail": self.detail,
        } | {k: v for k, v in self.shown_settings().items() if k not in {*by_content, *ComputeSettings.model_fields}}

    def shown_settings(self) -> dict[str, Any]:
        """Every setting, fit for JSON, with no secret of a URL."""
        values = self.settings.model_dump(mode="json")
        return {name: redact(value) if isinstance(value, str) else value for name, value in values.items()}


@dataclass(frozen=True)
class Plan:
    """How one scene will be mapped."""

    job: Job
    scene: Scene
    grid: PatchGrid
    layout: Layout
    spec: EncoderSpec
    profile: Profile | None
    placed: Placed | None
    pool: str | None = None
    """Names the pool, if the scene is to be mapped by a fit that it shares with others."""

    @property
    def key(self) -> dict[str, Any]:
        """What decides the result. Files count by content; the scene's fingerprint covers its mask and its area."""
        return {name: value for name, value in self.job.key.items() if name not in ("aoi", "mask")} | {
            "scene": self.scene.fingerprint,
            "patch": list(self.grid.patch),
            "stride": list(self.grid.stride),
            "model": f"{self.spec.fingerprint} at {self.spec.input_size} px",
            "profile": self.profile.fingerprint if self.profile else None,
            "pool": self.pool,
        }

    @property
    def kind(self) -> str:
        """Scenes of one kind have features of one shape and one profile, so they can share a pool."""
        shape = self.spec.input_size, self.spec.cells, round(self.layout.overlap, 1)
        return digest(self.spec.fingerprint, shape, self.profile and self.profile.fingerprint)

    def chunk_side(self) -> int | None:
        """`--chunk` in patches."""
        pixels = self.job.settings.chunk
        return None if pixels is None else max(1, pixels // max(self.grid.stride))

    def patches(self, store: Path, device: str) -> ScenePatches:
        """The scene's patches, stored under `store` and cut into chunks that suit `device`."""
        usual = min(CPU_CHUNK if device == "cpu" else GPU_CHUNK, MOST_CHUNK_PIXELS // math.prod(self.grid.stride))
        side = self.chunk_side()
        chunk = chunk_shape(self.scene, self.grid, side**2 if side else max(1, usual))
        return ScenePatches(self.scene, self.grid, self.spec, store, self.job.settings.device, chunk)


def prepare_job(settings: Settings) -> Job:
    """Read the ontology, the examples and the vocabulary."""
    if settings.coverage and settings.max_risk:
        raise UsageError("--coverage and --max-risk both set where rsmap abstains; give only one of them")
    ontology = load_ontology(settings.ontology, settings.classes)
    examples = read_examples(settings.examples, settings.examples_field, ontology) if settings.examples else None
    vocabulary = load_vocabulary(settings.ood.vocabulary).fingerprint
    return Job(settings, examples.ontology if examples else ontology, examples, vocabulary)


def plan_scene(job: Job, source: "str | Path | xarray.DataArray | Scene", *, examples_may_miss: bool = False) -> Plan:
    """Open the scene and lay its grid. Among many scenes, the examples need not lie on every one."""
    settings, ontology = job.settings, job.ontology
    scene = source if isinstance(source, Scene) else open_scene(source, settings)
    grid = plan_grid(scene, settings.patch, settings.stride, preferred=ontology.patch, pixel_range=ontology.pixel_size)
    try:
        placed = place_examples(job.examples, scene, grid) if job.examples else None
    except MissedError:
        if not examples_may_miss:
            raise
        placed = None
    metres = math.sqrt(math.prod(scene.pixel_size)) if scene.pixel_size else None
    cells = cells_per_stride(job.detail, grid.patch, grid.stride)
    layout = Layout(job.detail == "fine", cells, grid.patch[0] / grid.stride[0], grid.shape[1], metres)
    spec = plan_encoder(settings, max(grid.patch), cells)
    profile = choose_profile(settings.profile, ontology, spec.fingerprint, metres)
    return Plan(job, scene, grid, layout, spec, profile, placed)
