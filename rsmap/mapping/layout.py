"""How tokens lie on cells, and how values are carried from the one to the other."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

CELL_PIXELS = 8
FEWEST_CELLS, MOST_CELLS = 7, 14


def cells_per_stride(detail: str, patch: tuple[int, int], stride: tuple[int, int]) -> int:
    """Fine cells are about 8 pixels wide, and there are one or two of them to a token's side."""
    if detail == "patch":
        return 1
    side = math.sqrt(patch[0] * patch[1])
    per_patch = min(max(round(side / CELL_PIXELS), FEWEST_CELLS), MOST_CELLS, *patch)
    return max(1, round(per_patch * stride[0] / patch[0]))


@dataclass(frozen=True)
class Layout:
    """The grid, as far as the methods need it."""

    fine: bool
    cells: int = 1
    """Along each side of a stride."""
    overlap: float = 1.0
    """The patch divided by the stride."""
    columns: int = 1
    """Patches in a row of the scene."""
    pixel_size: float | None = None
    """In metres."""

    @property
    def reach(self) -> int:
        """How many patches away a patch's values are still felt."""
        return math.ceil(self.overlap)

    def halo(self, tokens: int, rounds: int) -> int:
        """The patches needed around a block to spread so many tokens a side, and then smooth so many rounds."""
        felt = self.overlap * (1 - 1 / tokens) / 2 + max(self.overlap / tokens, 1 / self.cells)
        return math.ceil(felt - 0.5 + (rounds - 0.5) / self.cells - 1e-6)

    def spread(self, values: Tensor, present: Tensor, shape: tuple[int, int]) -> Tensor:
        """(rows * columns, t, t, C) token values as one (height, width, C) map of cells.

        Values are interpolated across the borders of patches, and overlapping patches blend. With t = 1 a
        value stands for its whole patch. Patches that are not `present` (n,) have no say.
        """
        weighted = pad(values, (0, 1), value=1) * present[:, None, None, None]
        kernels = self._kernels(values.shape[1], self.reach).to(values)
        grid = _along_rows(weighted.unflatten(0, shape), kernels)
        grid = _along_rows(grid.permute(1, 0, 3, 2, 4), kernels).permute(1, 3, 0, 2, 4).flatten(2, 3).flatten(0, 1)
        return grid[..., :-1] / grid[..., -1:].clamp_min(1e-9)

    def within(self, values: Tensor) -> Tensor:
        """(n, t, t, C) token values as (n, k, k, C), each patch on its own."""
        kernel = self._kernels(values.shape[1], 0)[0].to(values)
        kernel = kernel / kernel.sum(1, keepdim=True)
        return torch.einsum("yi,xj,nijc->nyxc", kernel, kernel, values)

    def _kernels(self, tokens: int, reach: int) -> Tensor:
        """(2 * reach + 1, k, t): along one axis, the weight on a cell of each token of the patches around."""
        cell = (torch.arange(self.cells) + 0.5) / self.cells - 0.5
        inside = (torch.arange(tokens) + 0.5) / tokens - 0.5
        token = torch.arange(-reach, reach + 1)[:, None, None] + inside * self.overlap
        width = max(self.overlap / tokens, 1 / self.cells)
        weights = (1 - (cell[:, None] - token).abs() / width).clamp_min(0)
        # Where patches overlap, a token at the rim of one yields to a token in the middle of another.
        return weights * (1 - 2 * inside.abs()) ** min(self.overlap - 1, 1)


@dataclass(frozen=True)
class Canvas:
    """Lays values on (m, h, w) cells: a block as one map, or each of m patches as a map of its own."""

    layout: Layout
    present: Tensor | None = None
    """(n,) which of a block's patches hold data. None keeps the patches apart."""
    shape: tuple[int, int] = (1, 1)
    """Of the block, in patches."""

    def tokens(self, values: Tensor) -> Tensor:
        """(n, t, t, C)"""
        if self.present is None:
            return self.layout.within(values)
        return self.layout.spread(values, self.present, self.shape)[None]

    def patches(self, values: Tensor) -> Tensor:
        """(n, C)"""
        return self.tokens(values[:, None, None])

    def cells(self, values: Tensor) -> Tensor:
        """(n, k, k, ...)"""
        return values if self.present is None else tile(values, self.shape)[None]


def _along_rows(grid: Tensor, kernels: Tensor) -> Tensor:
    """(rows, columns, t, u, C) to (rows, columns, k, u, C)."""
    rows, reach = len(grid), len(kernels) // 2
    flat = grid.flatten(3)
    out = kernels[reach] @ flat
    for shift in range(1, min(reach, rows - 1) + 1):
        for kernel, target, source in (
            (kernels[reach + shift], slice(None, -shift), slice(shift, None)),
            (kernels[reach - shift], slice(shift, None), slice(None, -shift)),
        ):
            # Mostly a single cell at the border feels a single token of the neighbour.
            cells, tokens = (kernel.any(axis).nonzero()[:, 0].tolist() for axis in (1, 0))
            if cells:
                felt, near = slice(cells[0], cells[-1] + 1), slice(tokens[0], tokens[-1] + 1)
                out[target, :, felt] += kernel[felt, near] @ flat[source, :, near]
    return torch.unflatten(out, 3, grid.shape[3:])


def tile(values: Tensor, shape: tuple[int, int]) -> Tensor:
    """(rows * columns, k, k, ...) as (rows * k, columns * k, ...)."""
    return torch.unflatten(values, 0, shape).transpose(1, 2).flatten(2, 3).flatten(0, 1)
