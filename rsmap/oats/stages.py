"""Which stages a method runs, and the ablation ladder of the paper's table 3."""

from typing import get_args

from rsmap.settings import Settings
from rsmap.settings.oats import PaperStage, Stage

PAPER: tuple[Stage, ...] = get_args(PaperStage)
FULL: tuple[Stage, ...] = ("prompts", "views", "self-training", "appearance")


def active_stages(settings: Settings) -> tuple[Stage, ...]:
    """The stages that run under these settings."""
    if settings.oats.stages is not None:
        return settings.oats.stages
    by_method: dict[str, tuple[Stage, ...]] = {"full": FULL, "paper": PAPER, "zero-shot": ("prompts",)}
    return by_method[settings.method]


def ablation_ladder(settings: Settings) -> list[tuple[str, Settings]]:
    """Named settings from one plain prompt to the whole paper, a stage at a time, and then the full method."""

    def rung(method: str, stages: tuple[Stage, ...] | None) -> Settings:
        oats = settings.oats.model_copy(update={"stages": stages})
        return settings.model_copy(update={"method": method, "oats": oats})

    paper = [(f"+ {stage}", rung("paper", PAPER[: count + 1])) for count, stage in enumerate(PAPER)]
    bare = ("self-training on embeddings", rung("full", FULL[:-1]))
    return [("one prompt", rung("paper", ())), *paper, bare, ("full method", rung("full", None))]
