import json
import os

import pytest

from rsmap.archive.listing import list_archive
from rsmap.errors import ArchiveError, UsageError
from tests.archive.harness import touch
from tests.archive.servers import serving

BANDS = [f"2025/S2A_T33UUP_20250601_{band}.jp2" for band in ("B02", "B03", "B04")]
PRODUCT = "2025/S2A_T33UUP_20250601"


@pytest.fixture
def tree(archive):
    touch(archive, "2024/a.tif", "2024/v1.2.TIF", "2024/notes.txt", "2024/.b.tif", "2025/c.tif", *BANDS)
    touch(archive, "maps/archive.sqlite", "maps/a/imagery.tif", "lost+found/d.tif", ".rsmap/lock")
    touch(archive, "copy/run.json", "copy/class.tif", "copy/kept/ood.tif", "torn/.rsmap/lock", "torn/class.tif")
    (archive / "2024/loop").symlink_to(archive)
    return archive


def names(archive, out):
    return [entry.name for entry in list_archive(str(archive), out)]


def test_a_tree_gives_its_scenes_and_none_of_rsmaps_outputs(tree):
    assert names(tree, tree / "maps") == ["2024/a", "2024/v1.2", PRODUCT, "2025/c"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("*/*.tif", ["2024/a", "2025/c"]), ("202[5]", [PRODUCT, "2025/c"]), ("*/*B04.jp2", [PRODUCT]), ("2024/a*", ["a"])],
)
def test_a_glob_names_scenes_from_its_fixed_part(tree, out, pattern, expected):
    assert names(tree / pattern, out) == expected


def test_a_folder_with_brackets_in_its_name_is_no_glob(tmp_path, out):
    touch(tmp_path, "scenes [2024]/a.tif")
    assert names(tmp_path / "scenes [2024]", out) == ["a"]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_a_list_as_people_save_it(tree, out, tmp_path, encoding, newline):
    touch(tmp_path, "elsewhere/é.tif")
    lines = ["2024/a.tif ", "", "# old", f'"{tree}/2024/a.tif"', *BANDS, "gone.tif", "copy/class.tif", "../elsewhere"]
    (tree / "list.txt").write_bytes(newline.join(lines).encode(encoding))
    outside = (tmp_path / "elsewhere/é").relative_to("/").as_posix()
    assert names(tree / "list.txt", out) == sorted(["2024/a", PRODUCT, "gone", outside])


def test_a_change_to_any_file_of_a_product_shows_even_with_its_time_set_back(tree, out):
    def stamps():
        return {entry.name: entry.stamp for entry in list_archive(str(tree), out)}

    before, status = stamps(), (tree / BANDS[1]).stat()
    while (tree / BANDS[1]).stat().st_ctime_ns == status.st_ctime_ns:  # the system's clock has a coarse tick
        (tree / BANDS[1]).write_bytes(b"PIXELS")
        os.utime(tree / BANDS[1], ns=(status.st_atime_ns, status.st_mtime_ns))
    touch(tree, "2024/a.tif.aux.xml")
    assert {name for name, stamp in stamps().items() if before[name] != stamp} == {PRODUCT}


def test_a_vrt_changes_with_its_sources(archive, out, tmp_path):
    touch(tmp_path, "part.tif")
    (archive / "a.vrt").write_text(
        '<VRTDataset><SourceFilename relativeToVRT="1">../part.tif</SourceFilename></VRTDataset>'
    )
    (before,) = list_archive(str(archive), out)
    (tmp_path / "part.tif").write_bytes(b"other pixels")
    assert list_archive(str(archive), out)[0].stamp != before.stamp


def test_a_folder_that_may_not_be_read_is_listed_so_that_it_fails_by_name(tree, out, monkeypatch):
    def scandir(path, real=os.scandir):
        if path.name == "2025":
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert names(tree, out) == ["2024/a", "2024/v1.2", "2025"]


def write_catalog(root, cloud=0):
    def write(name, **content):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(json.dumps(content))

    def links(**targets):
        return [{"rel": relation, "href": href} for relation, hrefs in targets.items() for href in hrefs]

    write("catalog.json", links=links(child=["./2024/collection.json"], root=["./catalog.json"], item=["own.json"]))
    write("2024/collection.json", links=links(child=["../catalog.json"], item=["a.json", "./a.json", "lost.json"]))
    write("2024/a.json", type="Feature", properties={"cloud": cloud}, assets={"visual": {"href": "./a.tif"}})
    write("own.json", properties={"rsmap:ontology": "landcover"}, assets={})


def test_a_stac_catalog_changes_with_its_items_and_their_local_assets(tree, out):
    def stamp(catalog):
        entries = list_archive(str(catalog), out)
        assert [entry.name for entry in entries] == ["2024/a", "2024/lost"]
        return entries[0].stamp

    with serving(tree) as server:
        catalogs, seen = (tree / "catalog.json", f"{server.url}/catalog.json"), []
        for cloud in (0, 0, 1):
            write_catalog(tree, cloud)
            seen.append(list(map(stamp, catalogs)))
    assert all(first == second != third for first, second, third in zip(*seen, strict=True))
    (tree / "2024/a.tif").write_bytes(b"other pixels")
    assert stamp(catalogs[0]) != seen[2][0]
    (tree / "2024/collection.json").unlink()
    with pytest.raises(ArchiveError, match=r"collection\.json"):
        stamp(catalogs[0])


@pytest.mark.parametrize(
    ("source", "content", "error", "words"),
    [
        ("nowhere", None, ArchiveError, "does not exist"),
        ("*.tif", None, ArchiveError, "holds no scenes"),
        ("a.tif", b"II*\0", UsageError, "rsmap classify"),
        ("list.txt", "a.tif".encode("utf-16"), UsageError, "UTF-8"),
        ("catalog.json", b"{", ArchiveError, "not a STAC catalog"),
        ("item.json", b'{"type": "Feature", "assets": {}}', ArchiveError, "one STAC item"),
    ],
)
def test_what_is_no_archive_is_named(archive, out, source, content, error, words):
    if content:
        (archive / source).write_bytes(content)
    with pytest.raises(error, match=words):
        names(archive / source, out)


def test_an_archive_inside_the_output_is_refused(tree, tmp_path):
    with pytest.raises(UsageError, match="lies in the output folder"):
        names(tree, tmp_path)
