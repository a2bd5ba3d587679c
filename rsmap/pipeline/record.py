"""What run.json says about how a map was made."""

from typing import Any

from rsmap.mapping import Mapper
from rsmap.pipeline.plan import Plan


def describe_run(
    plan: Plan, mapper: Mapper | None, mapped: int, device: str, timings: dict[str, float]
) -> dict[str, Any]:
    """`mapped` counts the patches that hold data. A scene with none has no mapper."""
    job, grid, spec, profile, placed = plan.job, plan.grid, plan.spec, plan.profile, plan.placed
    cell = [step / plan.layout.cells for step in grid.stride]
    examples = job.examples and {
        "fingerprint": job.examples.fingerprint,
        "points": len(placed) if placed else 0,
        "outside": placed.missed if placed else 0,
        "chips": len(job.examples.chips),
    }
    return {
        "settings": job.shown_settings() | {"detail": job.detail, "device": device},
        "scene": plan.scene.describe(),
        "grid": {
            "patch": list(grid.patch),
            "stride": list(grid.stride),
            "shape": list(grid.shape),
            "patches_with_data": mapped,
            "cell_pixels": cell,
            "cell_metres": plan.scene.pixel_size and [a * b for a, b in zip(cell, plan.scene.pixel_size, strict=True)],
        },
        "ontology": job.ontology.model_dump(mode="json") | {"fingerprint": job.ontology.fingerprint},
        "model": {"name": spec.model, "fingerprint": spec.fingerprint, "input_size": spec.input_size},
        "profile": profile and {"name": profile.name, "fingerprint": profile.fingerprint, "credit": profile.credit},
        "examples": examples,
        "thresholds": mapper and {"accept": mapper.accept_threshold, "novel": mapper.novel_threshold},
        "diagnostics": mapper.diagnostics if mapper else {},
        "timings": timings,
    }
