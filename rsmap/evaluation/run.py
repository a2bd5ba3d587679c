"""The one entry to evaluation, which tells a result folder from folders of chips."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rsmap.errors import EvaluationError, UsageError
from rsmap.evaluation.legend import CodeMapping
from rsmap.evaluation.maps import evaluate_map
from rsmap.evaluation.result import Evaluation
from rsmap.settings import Settings
from rsmap.settings.config import load_settings

SHOTS = (0, 1, 2, 4, 8)
TRIALS = 3


def evaluate(
    source: str | Path,
    reference: str | Path | None = None,
    *,
    field: str | None = None,
    mapping: CodeMapping = None,
    per_class: int | None = None,
    ablate: bool = False,
    withhold: str | float | Sequence[str] | None = None,
    unknown: str | Path | None = None,
    shots: Sequence[int] | None = None,
    trials: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    config: str | Path | None = None,
    **settings: Any,
) -> Evaluation:
    """Score a result folder against `reference`, or a method on folders of chips. Nothing is written until `save`.

    The arguments are the options of `rsmap evaluate`; `settings` are those of `rsmap classify`.
    """
    source, resolved = Path(source), load_settings(config, **settings)
    of_novelty = {"shots": shots, "trials": trials}
    if not source.is_dir():
        raise EvaluationError(
            f"{source} is not a folder; give a result folder, or one with a folder of chips per class"
        )
    if reference is not None:
        of_chips = {"per_class": per_class, "ablate": ablate or None, "withhold": withhold, "unknown": unknown}
        changed = {name: True for name, value in resolved if name != "seed" and value != getattr(Settings(), name)}
        _refuse(of_chips | of_novelty | changed, "applies to chips; a result folder is scored as it was made")
        return Evaluation.of(evaluate_map(source, Path(reference), field, mapping, resolved.seed))
    if (source / "run.json").exists():
        raise UsageError(
            f"{source} is a result folder; give the raster or vector file to score it against with --reference"
        )
    _refuse({"field": field}, "needs --reference")
    if withhold is None and unknown is None:
        _refuse(of_novelty, "needs --withhold or --unknown")
    else:
        _refuse({"ablate": ablate or None}, "is for accuracy; a novelty test always holds its own ablation")
    shots, trials = sorted(set(shots or SHOTS)), TRIALS if trials is None else trials
    if shots[0] < 0 or trials < 1 or (per_class is not None and per_class < 1):
        raise UsageError("--shots must be 0 or more, and --trials and --per-class 1 or more")

    # Scoring a map needs no torch, so it is imported only here.
    from rsmap.evaluation.chips import evaluate_chips, read_chip_set, sample_chips
    from rsmap.evaluation.novelty import evaluate_novelty
    from rsmap.pipeline import open_executor, prepare_job
    from rsmap.pipeline.progress import Stages

    job, stages = prepare_job(resolved), Stages(progress)
    chips = read_chip_set(source, job, mapping, per_class)
    others = sample_chips(Path(unknown), per_class, resolved.seed).values() if unknown else ()
    with open_executor(resolved) as executor:
        if withhold is None and unknown is None:
            report = evaluate_chips(job, chips, ablate, executor, stages)
        else:
            strangers = [path for paths in others for path in paths]
            report = evaluate_novelty(job, chips, strangers, withhold, shots, trials, executor, stages)
    return Evaluation.of(
        {"chips": str(source), "unknown": unknown and str(unknown)} | report | {"timings": stages.seconds}
    )


def _refuse(options: dict[str, Any], reason: str) -> None:
    """An option that would do nothing is a wrong call: its user would misread the figures."""
    if given := [name for name, value in options.items() if value is not None]:
        raise UsageError(f"--{given[0].replace('_', '-')} {reason}")
