"""With real scheduler and worker processes, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import dask
import pytest
import torch
from distributed import Client

from rsmap.errors import ClusterError, SceneError, UsageError
from rsmap.pipeline import map_scene, open_executor
from rsmap.pipeline.cluster import worker_environments
from rsmap.settings import ComputeSettings
from tests.pipeline.scenes import PATCH, assert_same_map, fields, mapped, plan_for, write_scene


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene") / "scene.tif", fields((200, 230)))


@pytest.fixture(scope="module")
def on_threads(scene, tiny_model, tmp_path_factory):
    return mapped(scene, tiny_model, tmp_path_factory.mktemp("store"))


class TestOwnCluster:
    @pytest.fixture(scope="class")
    @staticmethod
    def cluster():
        with open_executor(ComputeSettings(workers=2, device="cpu")) as cluster:
            yield cluster

    def test_it_listens_on_loopback_only_and_wants_its_own_certificate(self, cluster):
        import psutil

        processes = [psutil.Process(pid) for pid in (os.getpid(), *cluster.client.run(os.getpid).values())]
        listening = {c.laddr.ip for one in processes for c in one.net_connections() if c.status == psutil.CONN_LISTEN}
        assert listening == {"127.0.0.1"}
        assert cluster.client.scheduler.address.startswith("tls://")
        with pytest.raises(OSError, match=r"(?i)connect|handshake"):
            Client(cluster.client.scheduler.address.replace("tls", "tcp"), timeout=0.3, set_as_default=False)

    def test_two_workers_give_the_map_of_threads(self, cluster, scene, tiny_model, on_threads, tmp_path):
        assert len(cluster.client.nthreads()) == 2
        assert_same_map(on_threads, mapped(scene, tiny_model, tmp_path, cluster, chunk=4 * PATCH))

    def test_a_worker_s_error_arrives_as_itself(self, cluster, tiny_model, tmp_path):
        plan = plan_for(write_scene(tmp_path / "gone.tif"), tiny_model)
        (tmp_path / "gone.tif").unlink()
        with pytest.raises(SceneError, match=r"gone\.tif"):
            map_scene(plan, tmp_path, cluster)

    def test_a_killed_worker_costs_only_time(self, cluster, scene, tiny_model, on_threads, tmp_path):
        victims = [min(cluster.client.run(os.getpid).values())]

        def kill(stage, done, total):
            if done and victims:
                assert done < total
                os.kill(victims.pop(), signal.SIGKILL)

        assert_same_map(on_threads, mapped(scene, tiny_model, tmp_path, cluster, kill, chunk=3 * PATCH))
        assert not victims


def test_a_joined_cluster_gives_the_map_of_threads_and_stays_up(scene, tiny_model, on_threads, tmp_path):
    file = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *common], cwd=tmp_path)
        for command in (["scheduler", "--port", "0"], ["worker", "--no-nanny", "--nthreads", "1"])
    ]
    try:
        while not (file.exists() and file.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.1)
        with open_executor(ComputeSettings(scheduler=json.loads(file.read_text())["address"], device="cpu")) as cluster:
            assert_same_map(on_threads, mapped(scene, tiny_model, tmp_path / "store", cluster))
        assert [process.poll() for process in processes] == [None, None]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ClusterError, match=address), open_executor(ComputeSettings(scheduler=address)):
            pass


def test_each_worker_gets_one_of_the_visible_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5, GPU-ab,2")
    assert worker_environments(2, "cuda") == [{"CUDA_VISIBLE_DEVICES": "5"}, {"CUDA_VISIBLE_DEVICES": "GPU-ab"}]
    for workers, device in ((4, "cuda"), (2, "cuda:1")):
        with pytest.raises(UsageError, match="a GPU each"):
            worker_environments(workers, device)
