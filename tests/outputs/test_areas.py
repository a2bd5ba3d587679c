import csv
from dataclasses import replace

import numpy as np
import pytest
from affine import Affine

from rsmap.outputs import NODATA, areas, write_table


def table(result, path):
    areas.measure_areas(result.layers, result.ontology, result.scene).write(path / "areas.csv")
    with (path / "areas.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    return header, {row[1]: [round(float(value), 1) for value in row[2:]] for row in rows}


def test_areas_by_class_and_state(make_result, tmp_path, monkeypatch):
    monkeypatch.setattr(areas, "STRIP_CELLS", 100)
    header, rows = table(make_result(), tmp_path)
    assert header == ["code", "class", "accepted_ha", "unsure_ha", "novel_ha", "unobserved_ha"]
    assert rows == {"trees": [264, 15, 20, 0], "water": [285, 15, 0, 0], "cloud": [0, 0, 0, 0]}


def test_cloud_is_never_hectares_of_something_else(make_result, make_scene, tmp_path):
    result = make_result(make_scene((200, 295)))
    layers = result.layers
    layers.classes[10, 20:23] = 200
    layers.unobserved[11, 20:25] = True  # mapped as water
    layers.unobserved[12, 28:], layers.classes[12, 28:], layers.abstain[12, 28:] = True, 0, NODATA  # the scene's mask
    layers.cover[12, 28:] = 0
    _, rows = table(result, tmp_path)
    assert rows["cloud"] == [0, 0, 0, 3]
    assert rows["unobserved (cloud)"] == [0, 0, 0, 6.5]
    assert rows["water"] == [19 * 14.5 - 9.5, 14.5, 0, 0]


def test_web_mercator_gives_true_areas(make_result, make_scene, tmp_path):
    at_60_north = Affine(10, 0, 0, 0, -10, 8399738 + 1000)
    _, rows = table(make_result(make_scene(crs="EPSG:3857", transform=at_60_north)), tmp_path)
    assert sum(rows["water"]) == pytest.approx(300 / 4, rel=0.01)


def test_a_scene_without_coordinates_is_counted_in_pixels(make_result, tmp_path):
    result = make_result()
    header, rows = table(replace(result, layers=replace(result.layers, crs=None)), tmp_path)
    assert header[2] == "accepted_pixels"
    assert np.sum(rows["water"]) == 200 * 150


def test_no_text_becomes_a_formula(tmp_path):
    write_table(tmp_path / "table.csv", ["@name"], [["=1+1"], ["\t-2"], [-2], ['forêt, "dense"']])
    lines = (tmp_path / "table.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["'@name", "'=1+1", "'\t-2", "-2", '"forêt, ""dense"""']
