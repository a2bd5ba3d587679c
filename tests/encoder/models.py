"""Small open_clip models of seeded random weights, and open_clip's own way to encode."""

import json

import numpy as np
import open_clip
import torch
from PIL import Image
from safetensors.torch import save_file
from torch.nn.functional import normalize

from rsmap.encoder import load_encoder, plan_encoder
from rsmap.settings import Settings
from tests.conftest import TINY


def random_model(config=TINY, seed=0):
    """Gains and biases are random too, since the ones and zeros of a new model would hide a wrong fold."""
    torch.manual_seed(seed)
    model = open_clip.CLIP(**config).eval().requires_grad_(False)
    for parameter in model.parameters():
        if parameter.ndim == 1:
            parameter += 0.2 * torch.randn_like(parameter)
    return model


def save_folder(folder, weights, config=TINY):
    folder.mkdir(exist_ok=True)
    save_file(weights, folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    return str(folder)


def encoder_of(model, patch=112, cells=2, **settings):
    return load_encoder(plan_encoder(Settings(model=str(model), **settings), patch, cells), "cpu")


def noise(*shape, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).integers(1, 256, shape, np.uint8))


def by_open_clip(model, patches):
    """Unit embeddings through Pillow, open_clip's preprocessing and its float32 model."""
    preprocess = open_clip.image_transform(model.visual.image_size, is_train=False)
    images = [preprocess(Image.fromarray(patch.permute(1, 2, 0).numpy())) for patch in patches]
    with torch.no_grad():
        return normalize(model.encode_image(torch.stack(images)), dim=-1)


def lowest_cosine(one, other):
    return float(torch.cosine_similarity(one.float(), other.float(), dim=-1).min())
