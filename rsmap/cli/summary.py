"""What `rsmap classify` says when it is done."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rsmap.outputs.wording import area_text, share_text


def summary_lines(run: Mapping[str, Any], folder: Path, seconds: float) -> Iterator[str]:
    """From the content of run.json."""
    summary, examples = run["summary"], run["examples"]
    classes = sorted((entry for entry in run["classes"] if entry["share"]), key=lambda entry: -entry["share"])
    width = max((len(entry["name"]) for entry in classes), default=0)
    for entry in classes:
        area = area_text(entry["area"], summary["area_unit"])
        yield f"  {entry['name']:{width}}  {area:>14}  {share_text(entry['share']):>6}"
    unsure, novel, unobserved = (
        share_text(summary[state] / summary["area"]) for state in ("unsure", "novel", "unobserved")
    )
    yield f"Unsure: {unsure}. Novel: {novel}, in {_counted(summary['regions'], 'region')}. Under cloud: {unobserved}."
    if not run["scene"]["geometry"]["crs"]:
        yield "The scene has no CRS, so it is mapped in pixel space."
    if examples and examples["outside"]:
        yield f"Left out: {_counted(examples['outside'], 'example')} outside the scene."
    for name in run["kept"]:
        yield f"Your edited file is kept as {folder / name}."
    yield f"Mapped in {seconds:.1f} s. Open {folder / 'report.html'}, or {folder / 'map.qgz'} in QGIS."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
