import pytest
import torch

from rsmap.encoder import load_encoder
from rsmap.pipeline import open_executor
from rsmap.settings import ComputeSettings
from tests.pipeline.scenes import assert_same_map, fields, mapped, plan_for, write_points, write_scene

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture
def scene(tmp_path):
    pixels = fields((400, 440))
    pixels[:, :50, :70] = 0
    return write_scene(tmp_path / "scene.tif", pixels)


@pytest.mark.parametrize(
    "others",
    [{}, {"detail": "patch"}, {"stride": 8}, {"quality": "best"}, {"method": "paper"}, {"method": "zero-shot"}],
    ids=str,
)
@pytest.mark.parametrize("with_examples", [False, True])
def test_fit_and_score_agree_with_the_cpu(scene, tiny_model, tmp_path, others, with_examples):
    """On one store, since a random model's classes hang on the last bits of its half-precision features."""
    points = [(100, 24, "sand"), (140, 164, "water"), (300, 300, "trees"), (220, 20, "trees")]
    others = others | {"examples": write_points(tmp_path / "points.geojson", points) if with_examples else None}
    on_gpu = mapped(scene, tiny_model, tmp_path / "store", device="cuda", **others)
    assert_same_map(on_gpu, mapped(scene, tiny_model, tmp_path / "store", **others))


def test_features_agree_with_the_cpu(scene, tiny_model, tmp_path):
    indices = torch.arange(40, 700)
    gpu, cpu = (
        plan_for(scene, tiny_model, device=device).patches(tmp_path / device, device).embed(indices, 3).to("cpu")
        for device in ("cuda", "cpu")
    )
    held = cpu.valid.flatten(1).any(1)
    assert torch.equal(gpu.valid, cpu.valid)
    assert (gpu.embedding * cpu.embedding).sum(1)[held].min() > 0.999
    assert (gpu.semantic_tokens() * cpu.semantic_tokens()).sum(-1)[held].min() > 0.99
    assert (gpu.local_tokens() * cpu.local_tokens()).sum(-1)[held].min() > 0.99
    assert torch.allclose(gpu.colour, cpu.colour, atol=0.01)


def test_a_full_gpu_halves_the_batch_and_goes_on(scene, tiny_model):
    encoder = load_encoder(plan_for(scene, tiny_model, patch=64).spec, "cuda")
    patches = torch.randint(1, 255, (2048, 3, 64, 64), dtype=torch.uint8)
    expected, batch = encoder.encode_patches(patches).embedding, encoder.batch
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 120e6) / torch.cuda.mem_get_info()[1])
    try:
        found = encoder.encode_patches(patches).embedding
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert encoder.batch < batch
    assert torch.allclose(found, expected, atol=0.01)


def test_a_worker_on_the_gpu_gives_the_map_of_threads(scene, tiny_model, tmp_path):
    with open_executor(ComputeSettings(workers=1, device="cuda")) as cluster:
        result = mapped(scene, tiny_model, tmp_path / "cluster", cluster, device="cuda")
    assert_same_map(result, mapped(scene, tiny_model, tmp_path / "threads", device="cuda"))
