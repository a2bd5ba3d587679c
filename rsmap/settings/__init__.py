"""Every setting of rsmap."""

from rsmap.settings.length import Length
from rsmap.settings.reading import ReadSettings
from rsmap.settings.run import ComputeSettings, Settings

__all__ = ["ComputeSettings", "Length", "ReadSettings", "Settings"]
