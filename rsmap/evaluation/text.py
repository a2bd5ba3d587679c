"""An evaluation as plain tables."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rsmap.outputs.wording import area_text

TITLES = {
    "top1": "top-1",
    "top3": "top-3",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro-F1",
    "ece": "ECE",
    "coverage": "coverage",
    "selective_accuracy": "selective accuracy",
    "effective_accuracy": "effective accuracy",
    "recovery_ratio": "recovery ratio",
}

Report = dict[str, Any]


def summarise(report: Report) -> str:
    parts = list(_novelty(report) if "novelty" in report else _accuracy(report))
    if profile := report.get("profile"):
        parts.append(
            f"Profile: {profile['name']}. {profile['credit']}".rstrip(". ")
            + ".\nFor chips that it was fitted on, these figures are too good; compare with --profile none."
        )
    return "\n\n".join(parts)


def _accuracy(report: Report) -> Iterator[str]:
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in report["left_out"].items())
    yield f"{report['samples']:,} samples, ontology {report['ontology']}" + (
        f"; left out: {left_out}" if left_out else ""
    )
    rows: list[Sequence[Any]] = [
        (title, report["metrics"][key], _between(report["intervals"].get(key))) for key, title in TITLES.items()
    ]
    yield _table(("", "value", "95% interval"), rows)
    shown = [one for one in report["classes"] if one["f1"] is not None]
    yield _table(("class", "samples", "precision", "recall", "F1"), (one.values() for one in shown))
    if families := report["families"]:
        ratio = f"{families['ratio']:.2f}" if min(families["f1"].values()) else "unbounded"
        yield _table(("family", "mean F1"), families["f1"].items()) + f"\ngap {families['gap']:.3f}, ratio {ratio}"
    if budgets := report.get("ambiguity_budgets"):
        rows = [(", ".join(one["classes"]), one["entropy"], one["most"]) for one in budgets]
        yield _table(("ambiguity group", "entropy", "at most"), rows)
    if areas := report.get("areas"):
        yield _areas(areas)
    if ladder := report.get("ablation"):
        keys = ("top1", "top3", "macro_f1", "ece", "coverage", "selective_accuracy")
        rows = [(row["stage"], *(row[key] for key in keys), f"{row['seconds']:.1f}") for row in ladder]
        yield _table(("stage", *(TITLES[key] for key in keys), "seconds"), rows)


def _areas(areas: Report) -> str:
    unit = areas["unit"]
    rows = [
        (one["name"], one["points"], *(area_text(one[key], unit) for key in ("mapped", "adjusted")), interval)
        for one in areas["classes"]
        for interval in [" to ".join(area_text(end, unit) for end in one["interval"])]
    ]
    lines = [
        _table(("class", "points", "mapped", "error-adjusted", "95% interval"), rows),
        f"Accuracy by area {areas['accuracy']:.3f} ({_between(areas['accuracy_interval'])}). "
        "These areas hold only if the points are a random sample, overall or within each mapped class.",
    ]
    if areas["unsampled"]:
        lines.append(f"{area_text(areas['unsampled'], unit)} lie in mapped classes with no point, and are left out.")
    return "\n".join(lines)


def _novelty(report: Report) -> Iterator[str]:
    yield "\n".join(
        f"Trial {number}: {one['known_chips']:,} known and {one['novel_chips']:,} novel chips"
        + (f"; withheld: {', '.join(one['withheld'])}" if one["withheld"] else "")
        for number, one in enumerate(report["trials"], 1)
    )
    for shots in dict.fromkeys(row["shots"] for row in report["novelty"]):
        rows = [
            (row["method"], row["auroc"], _between(sorted(row["auroc_by_trial"])), row["aupr"], row["fpr95"])
            for row in report["novelty"]
            if row["shots"] == shots
        ]
        yield _table((f"{shots}-shot", "AUROC", "over the trials", "AUPR", "FPR95"), rows)


def _between(ends: Sequence[float] | None) -> str:
    return f"{ends[0]:.3f} to {ends[-1]:.3f}" if ends else "-"


def _table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells)


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
