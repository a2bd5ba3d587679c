import numpy as np
import pytest
import shapely
from affine import Affine

from rsmap.examples.placing import MAX_POINTS, POINTS_PER_SHAPE

TREES, WATER = 0, 7


def test_a_polygon_becomes_a_bounded_even_sample_of_its_part_on_the_scene(write, place):
    placed = place(write("a.gpkg", [shapely.box(200, 100, 9000, 9000)], ["water"]))
    assert POINTS_PER_SHAPE / 2 < len(placed) <= POINTS_PER_SHAPE
    assert placed.weight.sum() == pytest.approx(len(placed) ** 0.5)
    assert np.histogram2d(placed.col, placed.row, 2, ((200, 400), (100, 300)))[0].min() >= 6


@pytest.mark.parametrize(
    "shape",
    [
        shapely.box(5, 5, 6, 6),
        shapely.LineString([(0, 0), (300, 290)]).buffer(0.2),
        shapely.LineString([(3, 3), (200, 40), (10, 250)]),
        shapely.box(0, 0, 200, 200).difference(shapely.box(20, 20, 180, 180)),
        shapely.Polygon([(0, 0), (100, 100), (100, 0), (0, 100)]),
        shapely.GeometryCollection([shapely.MultiPoint([(1, 1), (9, 9)]), shapely.box(50, 50, 90, 90)]),
    ],
    ids=["speck", "sliver", "line", "ring", "bow tie", "collection"],
)
def test_every_kind_of_shape_gives_points_on_itself(write, place, shape):
    placed = place(write("a.gpkg", [shape], ["water"]))
    assert len(placed)
    assert shapely.dwithin(shapely.make_valid(shape), shapely.points(placed.col, placed.row), 1e-6).all()


def test_a_smaller_polygon_takes_its_ground_from_a_larger_one(write, place):
    pond = shapely.box(50, 50, 200, 200)
    placed = place(write("a.gpkg", [shapely.box(0, 0, 300, 300), pond], ["trees", "water"]))
    assert set(placed.label) == {TREES, WATER}
    assert (shapely.contains_xy(pond, placed.col, placed.row) == (placed.label == WATER)).all()


def test_a_rare_class_keeps_all_its_points_among_very_many(write, place):
    xy = np.random.default_rng(0).uniform(0, 300, (MAX_POINTS + 500, 2))
    placed = place(write("a.gpkg", shapely.points(xy), ["water"] * 5 + ["trees"] * (len(xy) - 5)))
    assert (len(placed), (placed.label == WATER).sum()) == (MAX_POINTS, 5)


def test_examples_outside_are_counted_and_the_far_edge_is_inside(write, place):
    placed = place(write("a.gpkg", shapely.points([(400, 300), (401, 10), (-5, 5)]), ["water"] * 3))
    assert (placed.missed, int(placed.row[0]), int(placed.col[0])) == (2, 299, 399)


def test_points_across_the_antimeridian(tmp_path, make_scene, place):
    scene = make_scene("EPSG:4326", Affine(1e-4, 0, 179.98, 0, -1e-4, -16))
    (tmp_path / "a.csv").write_text("lon,lat,class\n179.99,-16.01,trees\n-179.99,-16.02,water\n")
    placed = place(tmp_path / "a.csv", on=scene)
    np.testing.assert_allclose([placed.col, placed.row], [[100, 300], [100, 200]], atol=1e-3)
