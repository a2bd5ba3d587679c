"""Mapping a scene and fitting a profile. The pipeline is imported on a call: opening a result needs no torch."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rsmap.api.result import Result, UnsavedResult, open_result
from rsmap.errors import ProfileError, UsageError
from rsmap.settings import Settings
from rsmap.settings.config import load_settings

if TYPE_CHECKING:
    import xarray

    from rsmap.pipeline import Progress
    from rsmap.profile import Profile


def classify(
    scene: "str | Path | xarray.DataArray",
    output: str | Path | None = None,
    *,
    overwrite: bool = False,
    config: str | Path | Settings | None = None,
    progress: "Progress | None" = None,
    **settings: Any,
) -> Result:
    """Map a scene: anything that `rsmap classify` reads, or a DataArray of bands, rows and columns.

    With `output`, this is `rsmap classify -o OUTPUT`: the folder keeps the embeddings, so a later call with other
    classes or examples takes seconds. Without, nothing stays on disk until `Result.save`.
    `progress` is called with a stage's name, the work done and the work in all.
    """
    from rsmap.pipeline import classify_scene, map_scene, open_executor, plan_scene, prepare_job

    chosen = _settings(config, settings)
    if chosen.scheduler and output is None:
        raise UsageError("workers on other machines need a folder that they share; give one as output")
    plan = plan_scene(prepare_job(chosen), scene)
    with open_executor(chosen) as executor:
        if output is not None:
            classify_scene(plan, Path(output), executor, overwrite, progress)
            return open_result(output)
        with tempfile.TemporaryDirectory(prefix="rsmap-") as store:
            return UnsavedResult(map_scene(plan, Path(store), executor, progress), plan.key)


def fit(
    inputs: "str | Path | xarray.DataArray | Sequence[str | Path | xarray.DataArray]",
    output: str | Path,
    *,
    overwrite: bool = False,
    config: str | Path | Settings | None = None,
    progress: "Progress | None" = None,
    **settings: Any,
) -> "Profile":
    """Learn a profile from scenes, folders of scenes or folders of chips, and write it to `output`."""
    from rsmap.api.inputs import sort_inputs
    from rsmap.pipeline import fit_profile, open_executor, plan_scene, prepare_job
    from rsmap.profile import save_profile

    chosen, path = _settings(config, settings), Path(output)
    if path.is_dir() or (path.exists() and not overwrite):
        raise ProfileError(f"{path} exists; choose another name" + ", or replace it with --overwrite" * path.is_file())
    job = prepare_job(chosen)
    scenes, chips = sort_inputs(inputs if isinstance(inputs, list | tuple) else [inputs])
    plans = [plan_scene(job, scene, examples_may_miss=len(scenes) > 1) for scene in scenes]
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_executor(chosen) as executor:
        profile = fit_profile(path.stem, job, plans, chips, executor, path.parent, progress)
    save_profile(profile, path)
    return profile


def _settings(config: str | Path | Settings | None, overrides: dict[str, Any]) -> Settings:
    if isinstance(config, Settings):
        return load_settings(None, **config.model_dump(exclude_unset=True) | overrides)
    return load_settings(config, **overrides)
