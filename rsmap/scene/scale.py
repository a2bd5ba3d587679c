"""The patch that suits a pixel size."""

from rsmap.settings import Length

SATELLITE_FROM = 4.0
"""In metres: coarser pixels show fields and towns, finer ones trees and houses."""


def default_patch(pixel_size: float | None) -> Length:
    """For pixels of so many metres, or of unknown size. Satellite patches are enlarged twofold for the model."""
    return Length(value=112 if pixel_size is not None and pixel_size >= SATELLITE_FROM else 224, unit="px")
