"""An evaluation, and the folder that it is saved in."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rsmap.errors import OutputError
from rsmap.evaluation.text import summarise
from rsmap.paths import replacing

FORMAT_VERSION = 1
REPORT = "evaluation.json"
PLOTS = ("confusion", "reliability", "risk_coverage", "ablation", "histograms")
"""Each is drawn if the report has the key of its name."""


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`str()` gives the tables that `rsmap evaluate` prints."""

    report: dict[str, Any]
    """The content of evaluation.json. A figure that is undefined is None."""

    @classmethod
    def of(cls, figures: dict[str, Any]) -> "Evaluation":
        return cls(_plain({"format_version": FORMAT_VERSION} | figures))

    def __repr__(self) -> str:
        return summarise(self.report)

    def to_json(self) -> str:
        return json.dumps(self.report, indent=1)

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write evaluation.json and the plots. Plots of an earlier evaluation that this one lacks are removed."""
        from rsmap.evaluation.plots import draw

        folder = Path(folder)
        check_free(folder, overwrite)
        folder.mkdir(parents=True, exist_ok=True)
        earlier = (folder / REPORT).exists()
        for name in PLOTS:
            if name in self.report:
                with replacing(folder / f"{name}.png") as temporary:
                    draw(name, self.report, temporary)
            elif earlier:
                (folder / f"{name}.png").unlink(missing_ok=True)
        with replacing(folder / REPORT) as temporary:
            temporary.write_text(self.to_json())


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse to replace files unasked. The command calls this before the slow work."""
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file; give a folder to write the evaluation in")
    taken = [name for name in (REPORT, *(f"{plot}.png" for plot in PLOTS)) if (folder / name).exists()]
    if taken and not overwrite:
        raise OutputError(f"{folder} already holds {taken[0]}; replace it with --overwrite, or choose another folder")


def _plain(value: Any) -> Any:
    """JSON knows neither NumPy's numbers nor NaN."""
    if isinstance(value, dict):
        return {key: _plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(one) for one in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
