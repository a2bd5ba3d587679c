from dataclasses import replace

import pytest
import torch
from torch.nn.functional import normalize, one_hot

from rsmap.mapping.fine import Evidence, train_head
from rsmap.mapping.fine.optics import Optics, optics_of
from rsmap.mapping.review import most_helpful
from rsmap.ontology import load_ontology
from tests.mapping.world import CELLS, CLASSES, PROTOTYPES, world

MISNAMED = (0, 1, 3, 2)


def test_look_alikes_and_edges_place_boundaries_finer_than_a_token():
    scene = world()
    assert scene.accuracy(scene.fit(consensus=0, contrast=0, rounds=0)[0]) < 0.85
    assert scene.accuracy(scene.fit()[0]) > 0.97


def test_a_bias_of_token_positions_draws_no_grid():
    scene = world(shape=(20, 20), named=(0, 0, 0, 0), noise=0.02)
    semantic = scene.features.semantic.float()
    semantic[:, 0, :, 1] += 60
    scene.features = replace(scene.features, semantic=semantic.clamp(-127, 127).to(torch.int8))
    model = scene.fit(consensus=0, rounds=0)[0]
    assert (scene.read(model).argmax(-1) == 1).float().mean() == 0
    assert (scene.read(replace(model, position_bias=torch.zeros(()))).argmax(-1) == 1).float().mean() > 0.1


@pytest.mark.parametrize("taught", [False, True])
def test_a_block_with_its_halo_equals_the_whole_scene(taught):
    scene = world()
    model = scene.fit(scene.shots(scene.cells_of(2, 5)) if taught else None)[0]
    block = scene.read(model, slice(0, 5), slice(1, 6))[2 * CELLS : 3 * CELLS, 2 * CELLS : 3 * CELLS]
    torch.testing.assert_close(
        block, scene.read(model)[2 * CELLS : 3 * CELLS, 3 * CELLS : 4 * CELLS], atol=1e-3, rtol=0
    )


def test_examples_overrule_the_text():
    scene = world(named=MISNAMED)
    shots = scene.shots(torch.cat([scene.cells_of(label, 5) for label in range(CLASSES)]))
    assert scene.accuracy(scene.fit()[0]) < 0.6
    assert scene.accuracy(scene.fit(shots)[0]) > 0.93


@pytest.mark.parametrize("count", [1, 30])
def test_examples_of_one_class_leave_the_others_alone(count):
    scene = world()
    assert scene.accuracy(scene.fit(scene.shots(scene.cells_of(0, count)))[0]) > 0.95


def test_examples_that_contradict_each_other_lower_the_confidence():
    scene = world()
    cells = torch.cat([scene.cells_of(label, 15) for label in range(CLASSES)])
    right, shuffled = (scene.fit(scene.shots(cells, labels))[0] for labels in (None, torch.arange(60) % CLASSES))
    assert right.teaching.sharpness > shuffled.teaching.sharpness
    assert scene.read(right).amax(-1).mean() > 0.85 > 0.65 > scene.read(shuffled).amax(-1).mean()


def test_chips_teach_from_outside_the_scene():
    scene, other = world(named=MISNAMED), world(named=MISNAMED, seed=1)
    shots = other.shots(torch.cat([other.cells_of(label, 5) for label in range(CLASSES)]))
    assert scene.accuracy(scene.fit(replace(shots, index=None))[0]) > 0.95


def test_a_scene_of_one_valid_cell_is_mapped():
    scene = world(shape=(1, 1))
    scene.features.valid[:] = 0
    scene.features.valid[0, 0, 0] = 1
    assert scene.read(scene.fit()[0])[0, 0].sum() == pytest.approx(1)


def test_infrared_water_outweighs_the_picture():
    scene = world()
    scene.features.water[0] = 1
    classes = scene.read(scene.fit(evidence=Evidence(PROTOTYPES, optics=Optics(water=3)))[0]).argmax(-1)
    assert (classes[:CELLS, :CELLS] == 3).all()
    assert (classes == scene.truth)[CELLS:].float().mean() > 0.97


@pytest.mark.parametrize(
    ("names", "index"), [("landcover", 7), ("trees,Open Water", 1), ("river,sea", None), ("eurosat", None)]
)
def test_only_a_class_for_all_water_takes_the_infrared(names, index):
    assert optics_of(load_ontology(names)).water == index


def test_dark_ground_is_not_snow_whatever_the_model_says():
    scene = world(named=(2, 1, 2, 3))
    classes = scene.read(scene.fit(evidence=Evidence(PROTOTYPES, optics=Optics(white=(2,))), contrast=0)[0])[..., 2]
    assert classes[scene.truth == 0].mean() < 0.6 < classes[scene.truth == 2].mean()
    assert optics_of(load_ontology("cloud forest,Snow,clouds")).white == (1, 2)


@pytest.fixture(scope="module")
def head():
    seen = world(shape=(12, 12), named=MISNAMED, seed=1)
    targets = one_hot(seen.truth).float().view(12, CELLS, 12, CELLS, -1).transpose(1, 2).flatten(0, 1)
    return train_head(seen.features, targets, PROTOTYPES, seen.layout, seed=0)


def test_a_head_corrects_the_text_on_another_scene(head):
    scene = world(named=MISNAMED)
    assert scene.accuracy(scene.fit(evidence=Evidence(PROTOTYPES, head, torch.eye(CLASSES)), contrast=0)[0]) > 0.9


def test_a_head_knows_strange_imagery(head):
    features = world().features
    strange = replace(features, appearance=features.appearance.roll(CLASSES + 1, -1) * 5)
    assert head.familiarity(features).mean() > 0.5
    assert head.familiarity(strange).max() == 0


def test_corrections_follow_a_class_by_its_wording_and_else_by_its_meaning(head):
    reworded = normalize(PROTOTYPES[1] + 0.02, dim=0)
    transfer = head.transfer(torch.stack([PROTOTYPES[3], reworded]), [3, -1])
    assert transfer[:, 0].tolist() == [0, 0, 0, 1]
    assert transfer[1, 1] > 0.5 > 0 > transfer[0, 1]


def test_review_asks_once_for_each_kind_that_has_no_label():
    kinds = torch.tensor([0] + [0] * 50 + [1] * 30 + [2] * 10)  # the first has a label
    chosen = most_helpful((kinds[:, None] == kinds).float(), torch.full((90,), 0.5), 2)
    assert kinds[1:][chosen].tolist() == [1, 2]
