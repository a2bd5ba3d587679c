"""The Python interface. Keyword arguments are the settings, named like the options of the commands."""

from rsmap.api.calls import classify, fit
from rsmap.api.result import Result, open_result

__all__ = ["Result", "classify", "fit", "open_result"]
