import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import shapely
from PIL import Image

from rsmap.errors import ExamplesError
from rsmap.examples import read_examples

TREES, WATER = 0, 7
CSV = "x,y,class\n500105,4999795,trees\n503002.5,4998492.5,water\n"


def assert_the_two_points(placed):
    np.testing.assert_allclose([placed.col, placed.row], [[10.5, 300.25], [20.5, 150.75]], atol=0.01)
    assert (list(placed.label), list(placed.weight)) == ([TREES, WATER], [1, 1])


@pytest.mark.parametrize(
    ("name", "crs"),
    [("a.gpkg", 32633), ("a.geojson", 4326), ("a.shp", 3857), ("a.shp.zip", 3035), ("a.fgb", 25832), ("a.gdb", 4326)],
)
def test_any_format_and_crs(write, place, points, name, crs):
    assert_the_two_points(place(write(name, points, [" TREES", "80"], column="Class", crs=crs)))


def test_codes_with_a_blank_row_and_a_named_column(write, place, points):
    path = write("a.gpkg", [*points, shapely.Point(5, 5)], [10, 80, None], column="lc")
    assert_the_two_points(place(path, field="LC"))
    with pytest.raises(ExamplesError, match=r"no column 'class' \(it has: lc\); name one with --examples-field"):
        place(path)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";").replace(".", ","),
        "sep=;\n" + CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        "Field trip, May,\n,,\n" + CSV + ",,\n\n",
        CSV.replace("x,y,class", "Easting (m), Northing (m), Class,note").replace("trees", '10.0,"old, tall"'),
        CSV + "500200,4999000,\n",
        "id,x,y,class\n#1,500105,4999795,trees\n#2,503002.5,4998492.5,water\n",
        "class,WKT\ntrees,POINT (500105 4999795)\nwater,POINT Z (503002.5 4998492.5 3)\n",
        "Latitude,Longitude,class\n45.1516318,15.0013358,trees\n45.1399008,15.0381887,water\n",
        "x,y,class\n15.0013358,45.1516318,trees\n15.0381887,45.1399008,water\n",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, place, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert_the_two_points(place(tmp_path / "a.csv"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.replace("water", "watre"), "row 3: 'watre' is not a class of landcover; did you mean 'water'"),
        (CSV.replace("water", "81"), r"row 3: '81' .* 80 \(water\)"),
        (CSV.replace("4999795", '"4,999,795"'), "row 2: '4,999,795' is no coordinate"),
        (CSV.replace("500105", ""), "row 2: '' is no coordinate"),
        (CSV.replace("503002.5", "503002,5"), "row 3: more values than the header"),
        (CSV.replace("x,y", "lon,lat"), "row 2: .* name the columns x and y"),
        (CSV.replace("x,y", "a,b"), "no columns of coordinates"),
        (CSV.replace("x,y", "y,x"), "swapped"),
        (CSV.replace("499", "599"), "no example of .* lies on scene: the first is at .* check their CRS"),
        (CSV + "500105,4999795,water\n", "two labels: trees in .*row 2, and water in .*row 4"),
        ("x,y,class\n1,2,\n", "no row of .* has a class"),
        (CSV.replace("trees", "forêt").encode("cp1252"), "row 2: .* save the file as UTF-8"),
        (CSV.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_a_fault_in_a_table_is_explained(tmp_path, place, content, message):
    (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ExamplesError, match=message):
        place(tmp_path / "a.csv")


def test_unreadable_files_and_rows(tmp_path, write, place):
    (tmp_path / "cut.gpkg").write_bytes(b"SQLite format 3\0")
    with pytest.raises(ExamplesError, match="cannot read"):
        place(tmp_path / "cut.gpkg")
    with pytest.raises(ExamplesError, match="does not exist"):
        place(tmp_path / "gone.gpkg")
    with pytest.raises(ExamplesError, match="feature 2 of layer a has a label but no geometry"):
        place(write("a.gpkg", [shapely.Point(1, 1), None], ["water", "trees"]))


def test_edits_that_are_still_in_the_wal_file_are_read(write, place, points):
    path = write("review.gpkg", points, ["trees", None], layer="review", SPATIAL_INDEX="NO")
    with closing(sqlite3.connect(path)) as editor:
        editor.execute("PRAGMA journal_mode=WAL")
        with editor:
            editor.execute("UPDATE review SET class = 'water' WHERE class IS NULL")
        assert path.with_name("review.gpkg-wal").stat().st_size
        assert_the_two_points(place(path))


def test_copies_order_and_crs_do_not_change_the_labels(write, place, points, landcover):
    own = write("own.geojson", points, ["trees", "water"], column="lc", crs=4326)
    review = write("review.gpkg", points[::-1], ["80", "Trees"], layer="review")
    other = write("other.gpkg", points, ["trees", "bare"], column="lc")
    prints = [read_examples(paths, "lc", landcover).fingerprint for paths in ([own], [review, own], [other])]
    assert prints[0] == prints[1] != prints[2]
    assert_the_two_points(place(review, own, field="lc"))


def test_reviewed_regions_bring_new_classes_that_keep_their_codes(tmp_path, write, landcover):
    boxes = [shapely.box(x, 0, x + 20, 20) for x in range(0, 200, 50)]
    novel = write(
        "novel.gpkg", boxes, ["solar farm", "Water", "", "Solar Farm"], column="review", layer="novel_regions"
    )
    first = read_examples([novel], None, landcover).ontology
    assert (first.names[10:], first.codes[10:]) == (("Solar Farm",), (201,))

    (tmp_path / "run.json").write_text(json.dumps({"classes": [{"name": "Solar Farm", "code": 201}]}))
    write("novel.gpkg", boxes[2:3], ["burn scar"], column="review", layer="novel_regions")
    write("review.gpkg", boxes[:1], ["Solar Farm"], layer="review_areas")
    write("review.gpkg", [shapely.Point(9, 99)], ["burn scar"], layer="review")
    assert read_examples([tmp_path], None, landcover).ontology.names[10:] == ("Solar Farm", "burn scar")


@pytest.mark.parametrize("slip", ["watter", "81"])
def test_a_slip_in_a_review_makes_no_class(write, landcover, slip):
    with pytest.raises(ExamplesError, match=f"'{slip}' is not a class"):
        read_examples([write("novel.gpkg", [shapely.box(0, 0, 9, 9)], [slip], column="review")], None, landcover)


def test_folders_of_chips(tmp_path, landcover):
    for name in ("Water/a.PNG", "Water/._a.png", "10/deep/b.png", ".cache/c.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    examples = read_examples([tmp_path], None, landcover)
    assert [(path.name, label) for path, label in examples.chips] == [("b.png", TREES), ("a.PNG", WATER)]
    Image.new("RGB", (8, 8), "blue").save(tmp_path / "Water/a.PNG")
    assert read_examples([tmp_path], None, landcover).fingerprint != examples.fingerprint
    (tmp_path / "Water").rename(tmp_path / "moon")
    with pytest.raises(ExamplesError, match="'moon' is not a class"):
        read_examples([tmp_path], None, landcover)


@pytest.mark.parametrize("layer", ["review", "review_areas", "review_lines"])
def test_rsmaps_own_layers_keep_their_column_beside_a_file_with_another(write, points, landcover, layer):
    own = write("review.gpkg", points[:1], ["trees"], layer=layer)
    examples = read_examples([own, write("field.gpkg", points[1:], ["water"], column="kind")], "kind", landcover)
    assert [one.values for one in examples.layers] == [("trees",), ("water",)]
