from dataclasses import replace

import numpy as np
import pytest
import shapely
from rasterio.features import rasterize

from rsmap.errors import UsageError
from rsmap.outputs import NODATA, NOVEL, UNSURE, find_regions


@pytest.fixture
def layers(make_result):
    return make_result(novel=()).layers


def mask_of(layers, *blocks):
    mask = np.zeros(layers.shape, bool)
    for block in blocks:
        mask[block] = True
    return mask


@pytest.mark.parametrize("seed", range(12))
def test_any_mask_gives_valid_polygons_that_are_exactly_the_novel_cells(layers, seed):
    rng = np.random.default_rng(seed)
    mask = rng.random(layers.shape) < rng.uniform(0.2, 0.8)
    found = find_regions(layers, mask, seed % 3 * 2, patch_cells=9)
    outlines = [region.geometry for region in found.regions]
    burnt = rasterize(zip(outlines, range(1, len(outlines) + 1), strict=True), layers.shape, transform=layers.transform)
    assert shapely.is_valid(outlines).all()
    assert (burnt == found.ranks).all()
    assert ((found.layers.abstain == NOVEL) == (burnt > 0)).all()
    assert [region.area_ha for region in found.regions] == pytest.approx(shapely.area(outlines) / 1e4, rel=1e-4)


def test_specks_keep_their_former_state(layers):
    found = find_regions(layers, mask_of(layers, np.s_[0, 0:4], np.s_[5, 0:5]), None, patch_cells=9)
    assert [region.area_ha for region in found.regions] == [pytest.approx(5, rel=1e-4)]
    assert (found.layers.abstain[0] == UNSURE).all()


@pytest.mark.parametrize(("min_area", "count"), [(0, 2), (1, 2), (6, 1), (7, 0)])
def test_min_area_is_in_hectares(layers, min_area, count):
    assert len(find_regions(layers, mask_of(layers, np.s_[2, 2], np.s_[5:7, 5:8]), min_area, 9).regions) == count


def test_one_cell_is_a_region_where_a_cell_is_a_patch(layers):
    assert len(find_regions(layers, mask_of(layers, np.s_[2, 2]), None, patch_cells=1).regions) == 1


def test_pinholes_close_but_cloud_nodata_and_real_holes_stay(layers):
    mask = mask_of(layers, np.s_[2:, :20]) & ~mask_of(layers, np.s_[4, 4], np.s_[8:12, 8:12])
    cloudy = replace(layers, unobserved=mask_of(layers, np.s_[6, 15]))
    abstain = find_regions(cloudy, mask, 50, 9).layers.abstain
    assert [abstain[4, 4], abstain[9, 9], abstain[6, 15], abstain[-1, 0]] == [NOVEL, 0, 0, NODATA]


def test_rank_weighs_score_and_size(layers):
    small, large, faint = np.s_[2:4, 2:5], np.s_[10:14, 2:6], np.s_[2:6, 20:25]
    layers.ood[small], layers.ood[large], layers.ood[faint], layers.ood[10, 2] = 0.9, 0.8, 0.2, 0.96
    regions = find_regions(layers, mask_of(layers, small, large, faint), None, 9).regions
    assert [(region.rank, round(region.area_ha)) for region in regions] == [(1, 16), (2, 6), (3, 20)]
    assert (regions[0].mean_score, regions[0].peak_score) == pytest.approx((0.81, 0.96))


def test_without_coordinates_there_are_no_hectares(layers):
    plain, mask = replace(layers, crs=None), mask_of(layers, np.s_[2:6, 2:6])
    assert find_regions(plain, mask, None, 9).regions[0].area_ha is None
    with pytest.raises(UsageError, match="--min-area"):
        find_regions(plain, mask, 3, 9)
