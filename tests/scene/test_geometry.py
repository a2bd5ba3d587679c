import numpy as np
import pytest
from affine import Affine
from pyproj import Geod, Transformer
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.transform import from_origin

from rsmap.errors import SceneError, UsageError
from rsmap.scene import cell_areas, open_scene, plan_grid
from rsmap.settings import Length
from tests.scene.rasters import GRID, UTM, noise, seen, write

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
length = Length.model_validate
PLACES = {
    "UTM": (UTM, GRID, (10.004, 10.004)),
    "feet": ("EPSG:2284", from_origin(11_360_000, 3_888_000, 32.808, 32.808), (10, 10)),
    "Web Mercator at 60 north": ("EPSG:3857", from_origin(0, 8_399_738, 20, 20), (10.008, 10.025)),
    "degrees at 60 north": ("EPSG:4326", from_origin(10, 60, 1e-4, 1e-4), (11.141, 5.58)),
    "degrees across the antimeridian": ("EPSG:4326", from_origin(179.9968, 0, 1e-4, 1e-4), (11.057, 11.132)),
    "UTM across the antimeridian": ("EPSG:32760", from_origin(819_130, 8_118_000, 10, 10), (9.991, 9.991)),
    "rotated": (UTM, GRID @ Affine.rotation(30), (10.004, 10.004)),
    "the pole": ("EPSG:3031", from_origin(-320, 320, 10, 10), (10.28, 10.28)),
}


@pytest.mark.parametrize("place", PLACES)
def test_sizes_and_areas_are_true_on_the_ground(tmp_path, place):
    crs, transform, metres = PLACES[place]
    scene = open_scene(write(tmp_path / "a.tif", noise((64, 64)), crs=crs, transform=transform))
    assert scene.pixel_size == pytest.approx(metres, rel=1e-3)
    patch = plan_grid(scene, length("320m"), None).patch
    assert np.multiply(patch, metres) == pytest.approx(320, rel=0.02)

    corners = [transform @ corner for corner in ((0, 0), (64, 0), (64, 64), (0, 64))]
    in_degrees = Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(*zip(*corners, strict=True))
    hectares = abs(Geod(ellps="WGS84").polygon_area_perimeter(*in_degrees)[0]) / 1e4
    cells = np.broadcast_to(cell_areas(scene.transform, scene.shape, scene.crs), scene.shape)
    assert cells.sum() == pytest.approx(hectares, rel=1e-4)


def test_the_cells_of_a_world_map_add_up_to_the_earth():
    areas = cell_areas(from_origin(-180, 90, 0.5, 0.5), (360, 720), CRS.from_epsg(4326))
    assert np.broadcast_to(areas, (360, 720)).sum() == pytest.approx(5.10066e10, rel=1e-4)


def test_a_south_up_file_is_turned_north_up(tmp_path):
    values = noise((50, 70))
    path = write(tmp_path / "a.tif", values[:, ::-1], transform=GRID @ Affine(1, 0, 0, 0, -1, 50))
    assert open_scene(path).transform == GRID
    assert np.array_equal(seen(path).rgb, values)


def test_control_points_place_the_scene(tmp_path):
    values = noise((60, 60))
    # Stored a quarter turn to the left.
    points = [GroundControlPoint(60 - x, y, *GRID @ (x, y)) for x, y in ((0, 0), (60, 0), (0, 60), (60, 60))]
    path = write(tmp_path / "a.tif", np.rot90(values, axes=(1, 2)), transform=None, gcps=points)
    assert open_scene(path).transform.almost_equals(GRID)
    assert np.array_equal(seen(path).rgb, values)


def test_a_world_file_places_a_picture_and_a_prj_gives_its_crs(tmp_path):
    path = write(tmp_path / "a.png", noise((40, 40)), driver="PNG", crs=None, transform=None)
    (tmp_path / "a.pgw").write_text("10\n0\n0\n-10\n500005\n4999995\n")
    assert (open_scene(path).transform, open_scene(path).crs) == (GRID, None)
    (tmp_path / "a.prj").write_text(CRS.from_string(UTM).to_wkt(version="WKT1_ESRI"))
    assert open_scene(path).crs.to_epsg() == 32633


def test_without_georeferencing_lengths_are_pixels(tmp_path):
    scene = open_scene(write(tmp_path / "a.tif", noise((40, 40)), crs=None, transform=None))
    assert (scene.transform, scene.crs, scene.pixel_size) == (Affine.identity(), None, None)
    assert "pixel space" in scene.describe()["geometry"]["evidence"]
    assert cell_areas(scene.transform, scene.shape, None) is None
    assert plan_grid(scene, None, None, preferred=length("640m")) == plan_grid(scene, None, None)
    with pytest.raises(SceneError, match="in pixels"):
        plan_grid(scene, length("640m"), None)


def test_metres_labelled_as_degrees_are_refused(tmp_path):
    with pytest.raises(SceneError, match="off the Earth"):
        open_scene(write(tmp_path / "a.tif", noise((40, 40)), crs="EPSG:4326"))


def test_imagery_far_from_the_ontology_needs_a_patch(tmp_path):
    scene = open_scene(write(tmp_path / "a.tif", noise((40, 40))))
    assert plan_grid(scene, None, None, preferred=length("200m"), pixel_range=(0.1, 4)).patch == (20, 20)
    for pixel_range in ((0.1, 3), (31, 60)):
        with pytest.raises(SceneError, match=r"a\.tif has pixels of 10 m.*--patch"):
            plan_grid(scene, None, None, preferred=length("200m"), pixel_range=pixel_range)
        assert plan_grid(scene, length(8), None, pixel_range=pixel_range).shape == (5, 5)


def test_limits_of_the_grid(tmp_path, monkeypatch):
    scene = open_scene(write(tmp_path / "a.tif", noise((40, 40))))
    for patch in ("10m", 100_000):
        with pytest.raises(SceneError, match="--patch of 4 to"):
            plan_grid(scene, length(patch), None)
    with pytest.raises(UsageError, match="would skip ground"):
        plan_grid(scene, length(8), length(9))
    monkeypatch.setattr("rsmap.scene.grid.MAX_PATCHES", 99)
    with pytest.raises(SceneError, match="100 patches, over the limit"):
        plan_grid(scene, length(4), None)
