"""From a scene to a region, and from the reviewed region back to known ground."""

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

import rsmap
from rsmap.mapping.novelty import words
from rsmap.outputs import NOVEL
from rsmap.pipeline.regions import commonest_codes
from tests.pipeline.scenes import COLOURS, ORIGIN, options, write_points, write_scene

BLOCK = (slice(64, 112), slice(64, 128))


def on_block(folder, name):
    with rasterio.open(folder / f"{name}.tif") as raster:
        cells = raster.read(1)
    index = np.arange(192) * len(cells) // 192
    return cells[np.ix_(index, index)][BLOCK]


@pytest.mark.parametrize(("detail", "name", "code"), [("patch", "trees", 2), ("fine", "Lot 7", 4)])
def test_a_reviewed_region_becomes_known_ground(tiny_model, tmp_path, monkeypatch, detail, name, code):
    pixels = COLOURS[:3].repeat(64, 0)[:, None].repeat(192, 1)
    pixels[BLOCK] = (75, 50, 55)
    pixels = (pixels + np.random.default_rng(0).normal(0, 6, pixels.shape)).clip(1, 255).astype("uint8")
    scene, folder = write_scene(tmp_path / "scene.tif", pixels.transpose(2, 0, 1)), tmp_path / "result"
    points = [
        (64 * band + row, col, known)
        for band, known in enumerate(["water", "trees", "sand"])
        for row in (8, 24, 40, 56)
        for col in (8, 40, 152, 184)
    ]
    # The tiny model's words mean nothing, so only the colour of the ground speaks for the vocabulary.
    monkeypatch.setattr(words, "LOGIT_SCALE", 0.0)
    (tmp_path / "things.yaml").write_text("entries: [water, {name: burn scar, dark: true}]")
    settings = options(tiny_model, detail=detail, ood={"vocabulary": str(tmp_path / "things.yaml")})
    rsmap.classify(scene, folder, examples=write_points(tmp_path / "points.geojson", points), **settings)

    (region,) = pyogrio.read_dataframe(folder / "novel.gpkg", layer="novel_regions").itertuples()
    planted = shapely.box(*(ORIGIN @ (64, 112)), *(ORIGIN @ (128, 64)))
    assert region.geometry.intersection(planted).area > 0.7 * region.geometry.union(planted).area
    assert (region.rank, region.group_id, region.suggested_name) == (1, 1, "burn scar")
    assert region.area_ha == pytest.approx(region.geometry.area / 1e4, rel=0.01)
    assert region.peak_score >= region.mean_score > 0.5
    assert (
        region.nearest_class == ["water", "trees", "sand"][np.bincount(on_block(folder, "class").ravel()).argmax() - 1]
    )

    frame = pyogrio.read_dataframe(folder / "novel.gpkg", layer="novel_regions").assign(review=name)
    pyogrio.write_dataframe(frame, tmp_path / "reviewed.gpkg", layer="novel_regions")
    result = rsmap.classify(scene, folder, examples=[folder, tmp_path / "reviewed.gpkg"], overwrite=True, **settings)
    assert result.regions.empty
    assert not (on_block(folder, "abstain") == NOVEL).any()
    assert (on_block(folder, "class") == code).mean() > 0.9


def test_the_nearest_class_is_the_commonest_within_the_region():
    ranks = np.array([[2, 2, 2, 0], [1, 1, 1, 0]], np.int32)
    assert commonest_codes(ranks, np.array([[10, 255, 255, 10], [30, 10, 30, 10]], np.uint8)) == [30, 255]
