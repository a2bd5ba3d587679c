"""Settings that override or limit how a scene is read."""

from rsmap.settings.section import Section


class ReadSettings(Section):
    """How a scene is read. Whatever is left out is worked out from the scene."""

    bands: str | None = None
    """Red, green and blue, by number (from 1) or name: 4,3,2 or B04,B03,B02. One band is panchromatic."""
    sensor: str | None = None
    """The sensor whose band layout and scaling apply, such as sentinel2, landsat8, naip or planetscope."""
    range: str | None = None
    """The stored values that show as black and as white, such as 0,3000."""
    aoi: str | None = None
    """A vector file; only ground inside its polygons is mapped."""
    mask: str | None = None
    """A raster of pixels to leave out, a Sentinel-2 SCL or a Landsat QA_PIXEL band; or none."""
