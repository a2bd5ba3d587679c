import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine

from rsmap.examples import place_examples, read_examples
from rsmap.ontology import load_ontology
from rsmap.scene import open_scene, plan_grid
from rsmap.settings import Length, ReadSettings

UTM, GRID = "EPSG:32633", Affine(10, 0, 500_000, 0, -10, 5_000_000)


@pytest.fixture(scope="session")
def make_scene(tmp_path_factory):
    def make(crs=UTM, transform=GRID):
        path = tmp_path_factory.mktemp("scene") / "scene.tif"
        with rasterio.open(path, "w", "GTiff", 400, 300, 3, crs, transform, "uint8") as file:
            file.write(np.random.default_rng(0).integers(1, 255, (3, 300, 400), "uint8"))
        return open_scene(path, ReadSettings())

    return make


@pytest.fixture(scope="session")
def scene(make_scene):
    return make_scene()


@pytest.fixture(scope="session")
def landcover():
    return load_ontology("landcover")


@pytest.fixture
def write(tmp_path):
    """Saves shapes that are given in the scene's pixels."""

    def write(name, shapes, labels, column="class", crs=UTM, **options):
        on_ground = geopandas.GeoSeries(shapes, crs=UTM).affine_transform(GRID.to_shapely())
        geopandas.GeoDataFrame({column: labels}, geometry=on_ground).to_crs(crs).to_file(tmp_path / name, **options)
        return tmp_path / name

    return write


@pytest.fixture
def place(scene, landcover):
    def place(*paths, field=None, on=scene):
        grid = plan_grid(on, Length.model_validate(70), None)
        return place_examples(read_examples(paths, field, landcover), on, grid)

    return place


@pytest.fixture
def points():
    return shapely.points([(10.5, 20.5), (300.25, 150.75)])
