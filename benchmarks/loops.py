"""The loops that users write around open_clip, on 64-pixel patches. They only encode."""

import copy
import time
from pathlib import Path
from typing import Any

import open_clip
import rasterio
import torch
from dask.system import CPU_COUNT
from PIL import Image
from rasterio.windows import Window
from torch.utils.data import DataLoader, Dataset

from rsmap.encoder.device import fast_dtype
from rsmap.encoder.source import load_model

PATCH = 64


class Windows(Dataset[torch.Tensor]):
    """Window by window through rasterio, Pillow and open_clip's preprocessing."""

    def __init__(self, scene: Path, count: int, size: int, dtype: torch.dtype) -> None:
        self.scene, self.count, self.dtype = scene, count, dtype
        self.preprocess = open_clip.image_transform(size, is_train=False)
        self.raster: Any = None

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> torch.Tensor:
        self.raster = self.raster or rasterio.open(self.scene)
        row, col = divmod(index, self.raster.width // PATCH)
        window = Window(col * PATCH, row * PATCH % (self.raster.height - PATCH), PATCH, PATCH)
        image: torch.Tensor = self.preprocess(Image.fromarray(self.raster.read(window=window).transpose(1, 2, 0)))
        return image.to(self.dtype)


def loop_rate(model: str, scene: Path, device: str, tuned: bool) -> float:
    """Patches a second, once the first batches are through.

    The plain loop is float32 in one process. The tuned one has half precision where the device has it and, on a GPU,
    every core as a DataLoader worker; on a CPU the cores are busy with the model.
    """
    gpu = device != "cpu"
    dtype = fast_dtype(torch.device(device)) if tuned else torch.float32
    visual = copy.deepcopy(load_model(model).model.visual).to(device)
    workers, batch = (CPU_COUNT, 256) if tuned and gpu else (0, 64 if tuned else 16)
    warm, timed = (4 * workers, 12 * workers) if workers else (1, (2048 if gpu else 128) // batch)
    windows = Windows(scene, (warm + timed) * batch, visual.image_size[0], dtype)
    start = 0.0
    with torch.inference_mode(), torch.autocast(torch.device(device).type, dtype, enabled=dtype != torch.float32):
        for number, images in enumerate(DataLoader(windows, batch, num_workers=workers, pin_memory=bool(workers)), 1):
            embeddings = visual(images.to(device, non_blocking=True))
            if number in (warm, warm + timed):
                embeddings.cpu()
                start, end = (time.perf_counter(), 0.0) if number == warm else (start, time.perf_counter())
    return timed * batch / (end - start)
