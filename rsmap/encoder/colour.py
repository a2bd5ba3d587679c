"""Colour and texture of each cell, straight from its pixels."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from rsmap.encoder.device import pooled

COLOUR_STATISTICS = 7


def cell_colours(pixels: Tensor, cells: int) -> Tensor:
    """uint8 (n, 3, h, w) to (n, cells, cells, 7), on a scale of 0..1 for black to white.

    Mean red, green and blue; the standard deviation of brightness and of green against red;
    the mean step in brightness between neighbouring pixels, along the smoother and the rougher axis.
    """
    rgb = pixels.float() / 255
    brightness, greenness = rgb.mean(1, keepdim=True), rgb[:, 1:2] - rgb[:, :1]
    # The repeated edge keeps a step per pixel, also in a window of one pixel.
    padded = pad(brightness, (0, 1, 0, 1), mode="replicate")
    down, across = (padded[..., 1:, :-1] - brightness).abs(), (padded[..., :-1, 1:] - brightness).abs()
    means = pooled(torch.cat([rgb, brightness**2, greenness**2, down, across], 1), cells)
    rgb, squares, steps = means.split([3, 2, 2], 1)
    centres = torch.cat([rgb.mean(1, keepdim=True), rgb[:, 1:2] - rgb[:, :1]], 1)
    spreads = (squares - centres**2).clamp_min(0).sqrt()
    return torch.cat([rgb, spreads, steps.amin(1, keepdim=True), steps.amax(1, keepdim=True)], 1).permute(0, 2, 3, 1)
