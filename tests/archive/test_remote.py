"""Archives in a bucket, on a web server and on a cluster, and machines with no network."""

import importlib
import os
import shutil
from functools import partial

import pytest

from rsmap.archive import read_state
from tests.archive.harness import maps, start, write_scene, written
from tests.archive.servers import serving


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Every client is pointed at it, with made-up credentials and no instance metadata to ask."""
    for name in [name for name in os.environ if name.upper().startswith(("AWS_", "HF_")) or "PROXY" in name.upper()]:
        monkeypatch.delenv(name)
    with serving(tmp_path) as running:
        environment = {
            "AWS_ENDPOINT_URL": running.url,
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "GDAL_HTTP_MAX_RETRY": "0",
            "HF_ENDPOINT": running.url,
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield running


def test_a_bucket_is_followed_by_its_listing(batch, archive, out, server):
    for seed, name in enumerate(["coast/2024/a", "coast/b", "coastline/other"]):
        write_scene(archive / f"{name}.tif", seed)
    bucket = partial(batch, source="s3://in/coast/")
    assert bucket().finish(0).scenes("mapped") == ["2024/a", "b"]
    before = maps(out)
    server.requests.clear()
    bucket().finish(0)
    assert server.requests
    assert all("list-type" in request for request in server.requests)

    write_scene(archive / "coast/b.tif", 9)
    server.refuse = lambda path: (400, "ExpiredToken")
    assert "check the address and the credentials" in bucket().finish(1).text
    server.refuse = lambda path: (400, "ExpiredToken") if ".tif" in path else None
    assert bucket().finish(1).scenes("held") == ["b"]
    assert (read_state(out).records["b"].standing, maps(out)) == ("pending", before)
    server.refuse = lambda path: None
    assert batch(source="s3://in/coast/*.tif").finish(0).scenes("mapped") == ["b"]
    assert maps(out)["b", "confidence"] != before["b", "confidence"]


def test_listed_urls_outlast_a_busy_server_and_keep_their_secrets(batch, archive, out, server, tmp_path):
    write_scene(archive / "a.tif")
    scenes, refusals = tmp_path / "scenes.txt", iter([None, (503, "SlowDown"), (503, "SlowDown")])
    scenes.write_text(f"{server.url}/in/a.tif?signature=hush\n{server.url}/in/gone.tif?signature=hush\n")
    server.refuse = lambda path: next(refusals, None) if "a.tif" in path else None
    first = batch(source=scenes).finish(3)
    assert (first.scenes("mapped"), first.scenes("failed")) == (["127.0.0.1/in/a"], ["127.0.0.1/in/gone"])
    assert "hush" not in first.text
    assert not [path for path in out.rglob("*") if path.is_file() and b"hush" in path.read_bytes()]
    scenes.write_text(f"{server.url}/in/a.tif?signature=renewed\n")
    assert batch(source=scenes).finish(0).events("start")[0]["to_map"] == 0


def follow_hub_settings():
    """The hub's client has read its variables on import, before this process was given its own."""
    import huggingface_hub

    importlib.reload(huggingface_hub.constants)
    assert huggingface_hub.hf_hub_url("a/b", "c").startswith("http://127.0.0.1:")


def test_what_was_fetched_serves_another_machine_with_no_network(
    batch, archive, out, server, tmp_path, tiny_model, monkeypatch
):
    shutil.copytree(tiny_model, tmp_path / "tests/tiny/resolve/main")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "fetched"))
    monkeypatch.setenv("RSMAP_CACHE", str(tmp_path / "cache"))
    model = "--model", "hf-hub:tests/tiny"
    assert (
        f"copy {tmp_path / 'fetched'}" in start(["fetch", *model], tmp_path / "log", follow_hub_settings).finish(0).text
    )

    monkeypatch.setenv("HF_HOME", str((tmp_path / "fetched").rename(tmp_path / "copy")))
    monkeypatch.setenv("RSMAP_CACHE", str(tmp_path / "other_cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    server.requests.clear()
    write_scene(archive / "a.tif")
    batch(*model, hook=follow_hub_settings).finish(0)
    assert (written(out).keys(), server.requests) == ({"a"}, [])


def test_scenes_spread_over_a_cluster_give_the_same_maps(batch, archive, out, tmp_path):
    from distributed import LocalCluster

    for seed in range(3):
        write_scene(archive / f"{seed}.tif", seed)
    batch(output=tmp_path / "local").finish(0)
    with LocalCluster(
        n_workers=2, threads_per_worker=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        batch("--scheduler", cluster.scheduler_address).finish(0)
        assert all(worker.state.executed_count for worker in cluster.workers.values())
    assert classes(out) == classes(tmp_path / "local")


def classes(output):
    return {scene: pixels for (scene, name), pixels in maps(output).items() if name == "class"}
