"""The patch that suits a pixel size."""

from rsmap.settings import Length


def default_patch(pixel_size: float | None) -> Length:
    """For pixels of so many metres, or of unknown size."""
    return Length(value=64 if pixel_size is not None and pixel_size >= 4 else 224, unit="px")
