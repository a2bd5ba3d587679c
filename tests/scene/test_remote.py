import json
import logging
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest
from rasterio.windows import Window

from rsmap.errors import SceneError
from rsmap.scene import open_scene, redact
from rsmap.settings import ReadSettings
from tests.scene.rasters import S2, as_bytes, noise, reflectance, seen, write

SECRET = "s3cr3t"


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    command = [sys.executable, Path(__file__).with_name("range_server.py"), tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f"http://127.0.0.1:{server.stdout.readline().strip()}"
        server.kill()


def test_only_the_needed_ranges_are_fetched(tmp_path, url):
    values = noise((2304, 2304))
    path = write(tmp_path / "a.tif", values, tiled=True, overviews=[2, 4, 8])
    scene = open_scene(f"{url}/a.tif", ReadSettings(range="1,255"))
    assert np.array_equal(scene.read(Window(600, 600, 64, 64)).rgb, values[:, 600:664, 600:664])
    assert sum(map(int, (tmp_path / "sent").read_text().split())) < path.stat().st_size / 5


def test_a_changed_file_is_noticed_but_a_new_token_is_not(tmp_path, url):
    write(tmp_path / "a.tif", noise((64, 64)))
    before = open_scene(f"{url}/a.tif?token=1").fingerprint
    assert open_scene(f"{url}/a.tif?token=2").fingerprint == before
    write(tmp_path / "a.tif", noise((70, 70), seed=1))
    assert open_scene(f"{url}/a.tif?token=1").fingerprint != before
    assert np.array_equal(seen(f"{url}/a.tif?token=1").rgb, noise((70, 70), seed=1))


def test_secrets_reach_no_description_message_or_log(tmp_path, url, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    write(tmp_path / "a.tif", noise((64, 64)))
    whole = write(tmp_path / "cut.tif", noise((600, 600)))
    whole.write_bytes(whole.read_bytes()[:500_000])
    (tmp_path / "text.tif").write_text("no raster")
    login = url.replace("//", f"//me:{SECRET}@")
    scene = open_scene(f"{login}/a.tif?sig={SECRET}")
    assert (scene.name, scene.source) == ("a", f"{url}/a.tif")
    shown = [repr(scene), json.dumps(scene.describe())]
    reasons = {"a.tif?expired&": "403", "b.tif?": "404", "b.json?": "404", "cut.tif?": "cut", "text.tif?": "raster"}
    for name, reason in reasons.items():
        with pytest.raises(SceneError, match=reason) as caught:
            open_scene(f"{login}/{name}sig={SECRET}")
        shown += traceback.format_exception(caught.value)
    assert SECRET not in "".join([*shown, caplog.text, *capfd.readouterr()])


def test_redaction_keeps_all_but_the_secrets():
    assert redact(f"https://me:{SECRET}@host/my scene.tif?sig={SECRET}") == "https://host/my scene.tif"
    assert redact(f"read https://host/a.tif?sig={SECRET} twice?") == "read https://host/a.tif twice?"


def test_a_remote_item_finds_its_assets(tmp_path, url):
    for name, band in zip(S2, reflectance(), strict=True):
        write(tmp_path / "data" / f"{name}.tif", band[None])
    item = {"id": "a", "properties": {}, "assets": {name: {"href": f"../data/{name}.tif"} for name in S2}}
    (tmp_path / "items").mkdir()
    (tmp_path / "items" / "a").write_text(json.dumps(item))
    assert np.array_equal(seen(f"{url}/items/a").rgb, as_bytes(reflectance()))


def test_a_bucket_is_read_through_its_endpoint(tmp_path, url, monkeypatch):
    for key, value in {"ENDPOINT_URL": url, "NO_SIGN_REQUEST": "YES", "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{key}", value)
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3", raising=False)
    write(tmp_path / "bucket" / "a.tif", noise((64, 64)))
    assert np.array_equal(seen("s3://bucket/a.tif").rgb, noise((64, 64)))
