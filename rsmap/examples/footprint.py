"""Bringing geometries from any CRS onto a raster's grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from rsmap.examples.table import DEGREES


@dataclass(frozen=True)
class Footprint:
    """Where a scene or a map lies."""

    shape: tuple[int, int]
    transform: Affine
    crs: CRS | None

    @property
    def box(self) -> Any:
        """The outline, in pixels."""
        import shapely

        return shapely.box(0, 0, self.shape[1], self.shape[0])

    @property
    def centre(self) -> tuple[float, float]:
        x, y = self.transform @ (self.shape[1] / 2, self.shape[0] / 2)
        return x, y

    def carry(self, other: "Footprint", col: Any, row: Any) -> tuple[Any, Any]:
        """Pixel positions of another grid as positions on this one."""
        from pyproj import Transformer

        x, y = other.transform @ (col, row)
        if self.crs != other.crs:
            x, y = Transformer.from_crs(other.crs, self.crs, always_xy=True).transform(x, y)
        with np.errstate(invalid="ignore"):
            col, row = ~self.transform @ (self._unwrapped(x), y)
        return col, row

    def project(self, shapes: Any) -> Any:
        """A GeoSeries in this CRS. One with no CRS is taken to be in it, or in degrees if only then it lands here."""
        if self.crs is None:
            return shapes.set_crs(None, allow_override=True)
        if shapes.crs:
            return self._from(shapes)
        as_given = self._from(shapes.set_crs(self.crs))
        if self.touches(as_given).any() or np.abs(shapes.total_bounds).max() > 360:
            return as_given
        return self._from(shapes.set_crs(DEGREES))

    def in_pixels(self, shapes: Any) -> Any:
        """Projected geometries as an array, with x the column and y the row. What has no place here becomes None."""
        import shapely

        given = np.where(np.isfinite(shapes.bounds.to_numpy()).all(axis=1), shapes.to_numpy(), None)
        return shapely.make_valid(shapely.transform(given, lambda xy: np.column_stack(~self.transform @ tuple(xy.T))))

    def touches(self, shapes: Any) -> Any:
        """Which projected geometries lie at least partly on the grid."""
        import shapely

        return shapely.intersects(self.in_pixels(shapes), self.box)

    def why_missed(self, shapes: Any) -> str:
        """The likely cause and the remedy, when none of these unprojected geometries lies on the grid."""
        swapped = shapes.transform(lambda xy: xy[:, ::-1])
        if self.touches(self.project(swapped)).any():
            return "they would with their two coordinates swapped, so swap them"
        first = shapes.iloc[0].representative_point()
        system = shapes.crs.name if shapes.crs else "no CRS"
        x, y = self.centre
        here = f"{x:.7g}, {y:.7g} ({_name(self.crs)})"
        return f"the first is at {first.x:.7g}, {first.y:.7g} ({system}) and the centre at {here}; check their CRS"

    def _from(self, shapes: Any) -> Any:
        return shapes.to_crs(self.crs).transform(lambda xy: np.column_stack([self._unwrapped(xy[:, 0]), xy[:, 1]]))

    def _unwrapped(self, x: Any) -> Any:
        """A grid in degrees that crosses the antimeridian counts on past 180."""
        return x - 360 * np.round((x - self.centre[0]) / 360) if self.crs and self.crs.is_geographic else x


def _name(crs: CRS | None) -> str:
    import pyproj

    return pyproj.CRS(crs).name if crs else "no CRS"
