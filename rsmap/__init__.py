"""Land-cover maps from GeoTIFF scenes, with no training."""

import importlib
from typing import TYPE_CHECKING, Any

from rsmap.errors import RsmapError

if TYPE_CHECKING:
    from rsmap.api import Result, classify, fit, open_result
    from rsmap.evaluation import evaluate

__all__ = ["Result", "RsmapError", "classify", "evaluate", "fit", "open_result"]


def __getattr__(name: str) -> Any:
    """Import at first use, which keeps `import rsmap` and `rsmap --help` instant."""
    if name not in __all__:
        raise AttributeError(f"module 'rsmap' has no attribute {name!r}")
    return getattr(importlib.import_module("rsmap.evaluation" if name == "evaluate" else "rsmap.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
