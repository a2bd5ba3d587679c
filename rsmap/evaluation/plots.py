"""Pictures of an evaluation, drawn from its report alone."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from rsmap.evaluation.metrics import BINS

BLUE, ORANGE, GREY = "#2a6fb0", "#e07b28", "#8a8a8a"
STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 9}
MOST_NAMED_CLASSES = 60
MOST_NUMBERED_CLASSES = 25

Report = dict[str, Any]


def draw(name: str, report: Report, path: Path) -> None:
    """Save the plot of this name."""
    with rc_context(STYLE):
        figure = Figure(figsize=(5.5, 4.5), layout="constrained")
        _PLOTS[name](figure, report)
        figure.savefig(path, dpi=130)


def _confusion(figure: Figure, report: Report) -> None:
    counts = np.array(report["confusion"])
    rows, columns = np.flatnonzero(counts.any(1)), np.flatnonzero(counts.any(1) | counts.any(0))
    shares = counts[np.ix_(rows, columns)] / counts[rows].sum(1, keepdims=True)
    width, height = (min(14, 3 + 0.36 * len(side)) for side in (columns, rows))
    figure.set_size_inches(width, height)
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="predicted", ylabel="reference", title="Per cent of each reference class")
    if len(columns) <= MOST_NAMED_CLASSES:
        names = [one["name"][:30] for one in report["classes"]]
        axes.set_xticks(
            range(len(columns)), [names[i] for i in columns], rotation=45, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(range(len(rows)), [names[i] for i in rows])
    if len(columns) <= MOST_NUMBERED_CLASSES:
        for row, column in np.argwhere(shares >= 0.005):
            share = shares[row, column]
            axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color="w" if share > 0.55 else "k")


def _reliability(figure: Figure, report: Report) -> None:
    column = {key: np.array([one[key] for one in report["reliability"]]) for key in report["reliability"][0]}
    above, below = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    above.plot((0, 1), (0, 1), color=GREY, linestyle="--", linewidth=1, label="calibrated")
    above.plot(column["confidence"], column["accuracy"], "o-", color=BLUE, label="measured", clip_on=False)
    above.set(xlim=(0, 1), ylim=(0, 1), ylabel="accuracy", title=f"Reliability: ECE {report['metrics']['ece']:.3f}")
    above.legend(frameon=False)
    below.bar(column["from"], column["samples"] / report["samples"], 1 / BINS, align="edge", color=GREY, edgecolor="w")
    below.set(xlabel="confidence", ylabel="share")


def _risk_coverage(figure: Figure, report: Report) -> None:
    curve, metrics, axes = report["risk_coverage"], report["metrics"], figure.subplots()
    axes.plot(curve["coverage"], curve["risk"], color=BLUE, label="most confident first")
    if metrics["selective_accuracy"] is not None:
        point = metrics["coverage"], 1 - metrics["selective_accuracy"]
        axes.plot(*point, "o", color=ORANGE, label="what was accepted", clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, None), xlabel="coverage", ylabel="error among the accepted")
    axes.set_title(f"Risk and coverage: area {curve['area']:.3f}")
    axes.legend(frameon=False)


def _ablation(figure: Figure, report: Report) -> None:
    rows, axes = report["ablation"], figure.subplots()
    bars = axes.barh([row["stage"] for row in rows], [row["top1"] for row in rows], color=BLUE)
    axes.bar_label(bars, fmt="%.3f", padding=3)
    axes.set(xlim=(0, 1), xlabel="top-1 accuracy", title="Each stage, added to those above")
    axes.invert_yaxis()


def _histograms(figure: Figure, report: Report) -> None:
    methods, columns = report["histograms"], 3
    most = max(row["shots"] for row in report["novelty"])
    auroc = {row["method"]: row["auroc_by_trial"][0] for row in report["novelty"] if row["shots"] == most}
    rows = math.ceil(len(methods) / columns)
    figure.set_size_inches(3.6 * columns, 0.5 + 1.7 * rows)
    for number, (method, counts) in enumerate(methods.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        for side, colour in (("known", BLUE), ("novel", ORANGE)):
            shares = np.divide(counts[side], sum(counts[side]))
            axes.stairs(shares, counts["edges"], fill=True, alpha=0.55, color=colour, label=side)
        axes.set_title(f"{method}: AUROC {auroc[method]:.3f}", fontsize=9)
        axes.set_yticks([])
    figure.axes[0].legend(frameon=False)
    figure.suptitle(f"Scores in the first trial, with {most} shots")


_PLOTS: dict[str, Callable[[Figure, Report], None]] = {
    "confusion": _confusion,
    "reliability": _reliability,
    "risk_coverage": _risk_coverage,
    "ablation": _ablation,
    "histograms": _histograms,
}
