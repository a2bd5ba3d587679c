"""Patches to features: cut, turned, resized and normalised on the device, in batches."""

import functools
import math
import threading
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import interpolate, normalize

from rsmap.encoder.block import Loader
from rsmap.encoder.card import read_card
from rsmap.encoder.colour import cell_colours
from rsmap.encoder.device import fast_dtype, has_integer_kernels, pooled, upload
from rsmap.encoder.features import Features, quantise
from rsmap.encoder.source import load_model, release_model
from rsmap.encoder.spec import EncoderSpec
from rsmap.encoder.towers import OpenClipTower, Pass
from rsmap.encoder.vit import VisionTransformer
from rsmap.errors import ModelError

# Pixels of model input in a batch: on a CPU few enough to stay in cache, on a GPU enough to fill it.
BATCH_PIXELS = {"cpu": 32 * 224**2, "mps": 128 * 224**2, "cuda": 1024 * 224**2}
BYTES_A_PIXEL = 256  # of working memory: a rough figure, which halving corrects
_LOADING = threading.Lock()


class Encoder:
    def __init__(self, spec: EncoderSpec, device: str) -> None:
        card = read_card(spec.model)
        if card.fingerprint != spec.weights:
            raise ModelError(f"model {spec.model} changed during the run, or differs between machines; run again")
        self.spec, self.device = spec, torch.device(device)
        self.dtype = fast_dtype(self.device)
        mean, std = (torch.tensor(part, device=device).view(3, 1, 1) for part in (card.mean, card.std))
        self.gain, self.shift = 1 / (255 * std), -mean / std
        self.tower: Callable[[Tensor], Pass]
        if card.token_size:
            integers = spec.integers and has_integer_kernels(self.device)
            loader = Loader(load_file(card.tower_path("image")), self.device, self.dtype, integers)
            self.tower = VisionTransformer(loader, card.designs["image"], spec.input_size // card.token_size)
        else:
            self.tower = OpenClipTower(load_model(spec.model).model.visual, self.device, self.dtype)
        release_model()
        pixels = BATCH_PIXELS[self.device.type]
        if self.device.type == "cuda":
            pixels = min(pixels, torch.cuda.mem_get_info(self.device)[0] // BYTES_A_PIXEL)
        self.batch = max(1, pixels // spec.input_size**2)

    @torch.no_grad()
    def encode(
        self,
        rgb: Tensor | NDArray[np.uint8],
        valid: Tensor | NDArray[np.bool_],
        patch: tuple[int, int],
        stride: tuple[int, int],
        view: int = 0,
        only: Tensor | NDArray[np.integer] | Sequence[int] | None = None,
        water: Tensor | NDArray[np.bool_] | None = None,
    ) -> Features:
        """The patches of a block, row by row, or those that `only` lists.

        A patch with no data in its stride window costs no time, and its features are zero.
        """
        # Settled on the host, since asking the device would mean waiting for it.
        present = _has_data(np.asarray(valid), patch, stride)
        wanted = np.arange(present.size) if only is None else np.asarray(only, np.int64)
        (filled,) = present.ravel()[wanted].nonzero()
        # Even an empty block needs features of the right shapes, so it encodes one patch.
        places = np.stack(np.divmod(wanted[filled] if len(filled) else np.zeros(1, np.int64), present.shape[1]))
        row, col = upload(places, self.device)
        patches, *masks = (
            upload(part, self.device).unfold(-2, patch[0], stride[0]).unfold(-2, patch[1], stride[1])
            for part in (rgb, valid, water)
            if part is not None
        )
        grids = [patches.permute(1, 2, 0, 3, 4), *(_middle(mask, stride) for mask in masks)]

        def cut(part: slice) -> list[Tensor]:
            return [grid[row[part], col[part]] for grid in grids]

        features = self._in_batches(cut, len(row), view)[: len(filled)]
        if len(filled) == len(wanted):
            return features
        index = upload(filled, self.device)
        return features.map(lambda rows: rows.new_zeros(len(wanted), *rows.shape[1:]).index_copy(0, index, rows))

    @torch.no_grad()
    def encode_patches(self, patches: Tensor | NDArray[np.uint8], view: int = 0) -> Features:
        """Whole images, uint8 (n, 3, h, w), each its own patch and stride."""
        pixels = upload(patches, self.device)
        whole = torch.ones((), dtype=torch.bool, device=self.device).expand_as(pixels[:, 0])
        return self._in_batches(lambda part: (pixels[part], whole[part]), len(pixels), view)

    def _in_batches(self, cut: Callable[[slice], Sequence[Tensor]], count: int, view: int) -> Features:
        parts, done = [], 0
        while done < count:
            try:
                parts.append(self._features(view, *cut(slice(done, done + self.batch))))
                done += self.batch
            except torch.OutOfMemoryError as error:
                if self.batch == 1:
                    raise ModelError(
                        f"{self.device} has no memory for one patch; free some or use --device cpu"
                    ) from error
                self.batch //= 2
        return Features.cat(parts) if len(parts) > 1 else parts[0]

    def _features(self, view: int, patches: Tensor, valid: Tensor, water: Tensor | None = None) -> Features:
        output = self.tower(self._prepare(_turn(patches, view)))
        window = (valid.shape[-2], valid.shape[-1])
        cover = pooled(valid.float(), self.spec.cells).half()
        return Features(
            embedding=normalize(output.embedding.float(), dim=-1),
            appearance=output.appearance.half(),
            semantic=_token_map(quantise(output.semantic), view),
            local=_token_map(quantise(output.local), view),
            colour=cell_colours(_middle(patches, window), self.spec.cells).half().contiguous(),
            valid=cover,
            water=torch.zeros_like(cover) if water is None else pooled(water.float(), self.spec.cells).half(),
        )

    def _prepare(self, patches: Tensor) -> Tensor:
        """Bicubic resizing is two matrix products, which every device does quickly."""
        images, size = patches.float(), self.spec.input_size
        if images.shape[-2:] != (size, size):
            down, across = (_resizer(length, size, self.device) for length in images.shape[-2:])
            # Pillow rounds after each pass, and on smooth ground such as forest the model notices.
            images = (down.T @ (images @ across).round_().clamp_(0, 255)).round_().clamp_(0, 255)
        return torch.addcmul(self.shift, images, self.gain, out=images)


def load_encoder(spec: EncoderSpec, device: str) -> Encoder:
    """The encoder of this process, loaded at the first call."""
    with _LOADING:
        return _encoder(spec, device)


# An archive of satellite and aerial scenes goes back and forth between two specs.
@functools.lru_cache(maxsize=2)
def _encoder(spec: EncoderSpec, device: str) -> Encoder:
    return Encoder(spec, device)


@functools.cache
def _resizer(length: int, size: int, device: torch.device) -> Tensor:
    return interpolate(torch.eye(length)[None, None], (length, size), mode="bicubic", antialias=True)[0, 0].to(device)


def _has_data(valid: NDArray[np.bool_], patch: tuple[int, int], stride: tuple[int, int]) -> NDArray[np.bool_]:
    """(rows, columns): whether each patch has a valid pixel in its stride window."""
    (rows, top), (columns, left) = (
        ((side - size) // step + 1, (size - step) // 2)
        for side, size, step in zip(valid.shape, patch, stride, strict=True)
    )
    lines = np.asarray(valid[top : top + rows * stride[0]].reshape(rows, stride[0], -1).any(1))
    return np.asarray(lines[:, left : left + columns * stride[1]].reshape(rows, columns, -1).any(2))


def _middle(patches: Tensor, window: tuple[int, int]) -> Tensor:
    top, left = ((whole - part) // 2 for whole, part in zip(patches.shape[-2:], window, strict=True))
    return patches[..., top : top + window[0], left : left + window[1]]


def _turn(patches: Tensor, view: int) -> Tensor:
    """Views 0..7 are the four quarter turns, each plain and mirrored."""
    turned = patches.rot90(view // 2, (-2, -1)) if view > 1 else patches
    return turned.flip(-1) if view % 2 else turned


def _token_map(tokens: Tensor, view: int) -> Tensor:
    """(n, t * t, C) as a map that lies on the ground again."""
    square: Tensor = tokens.unflatten(1, (math.isqrt(tokens.shape[1]), -1))
    return (square.flip(2) if view % 2 else square).rot90(-(view // 2), (1, 2)).contiguous()
