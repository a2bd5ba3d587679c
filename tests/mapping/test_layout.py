import pytest
import torch

from rsmap.mapping import Layout, cells_per_stride
from rsmap.mapping.layout import Canvas
from rsmap.mapping.smoothing import link


@pytest.mark.parametrize(
    ("patch", "stride", "cells"), [(112, 112, 14), (224, 224, 14), (64, 64, 8), (112, 56, 7), (4, 4, 4)]
)
def test_cells_per_stride(patch, stride, cells):
    assert cells_per_stride("fine", (patch, patch), (stride, stride)) == cells
    assert cells_per_stride("patch", (patch, patch), (stride, stride)) == 1


@pytest.mark.parametrize("tokens", [1, 7])
def test_a_ramp_crosses_patch_borders_with_no_step(tokens):
    centres = (torch.arange(3 * tokens) + 0.5) / tokens
    values = centres.view(3, 1, tokens, 1).expand(3, tokens, tokens, 1)
    line = Layout(True, 14).spread(values, torch.ones(3, dtype=torch.bool), (1, 3))[0, :, 0]
    torch.testing.assert_close(line[7:-7], ((torch.arange(42) + 0.5) / 14)[7:-7])


def test_overlapping_patches_blend_and_empty_ones_have_no_say():
    values, layout = torch.tensor([0.0, 1.0, 9.0]).view(3, 1, 1, 1).expand(3, 7, 7, 1), Layout(True, 7, overlap=2)
    line = layout.spread(values, torch.tensor([True, True, False]), (1, 3))[0, :14, 0]
    assert (line.diff() >= -1e-6).all()
    assert line.diff().max() < 0.25
    assert line[[0, -1]].tolist() == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("cells", "overlap", "tokens", "rounds"),
    [(14, 1, 7, 12), (14, 1, 1, 8), (7, 2, 7, 7), (1, 1, 1, 1), (5, 1.6, 1, 4)],
)
def test_the_halo_is_enough_for_a_block_to_equal_the_whole(cells, overlap, tokens, rounds):
    layout = Layout(True, cells, overlap)
    halo = layout.halo(tokens, rounds)
    values = torch.randn(2 * halo + 5, tokens, tokens, 1, generator=torch.Generator().manual_seed(0))

    def middle(some):
        laid = Canvas(layout, torch.ones(len(some), dtype=torch.bool), (1, len(some))).tokens(some)
        smoothed = link(laid, torch.ones(laid.shape[:3], dtype=torch.bool)).smooth(laid, rounds)
        return smoothed[0, :, len(some) // 2 * cells :][:, :cells]

    torch.testing.assert_close(middle(values[2:-2]), middle(values))


def test_smoothing_stops_at_edges_and_at_nodata():
    values = torch.tensor([0.0, 2, 10, 12, 99]).view(1, 1, 5, 1)
    guide = torch.tensor([0.0, 0, 9, 9, 9]).view(1, 1, 5, 1)
    smoothed = link(guide, torch.tensor([[[True, True, True, True, False]]])).smooth(values, 3)
    assert smoothed.flatten()[:4].tolist() == pytest.approx([1, 1, 11, 11])
