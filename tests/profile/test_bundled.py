"""The bundled `eurosat` profile, and the ontologies of the benchmarks."""

import pytest

from rsmap.mapping.patches import GROUP
from rsmap.oats.memory import LEAST_MEMBERS, Memory
from rsmap.ontology import load_ontology
from rsmap.profile import BUNDLED, choose_profile, load_profile

FOLDERS = {
    "eurosat": "AnnualCrop Forest HerbaceousVegetation Highway Industrial Pasture PermanentCrop Residential River "
    "SeaLake",
    "ucmerced": "agricultural airplane baseballdiamond beach buildings chaparral denseresidential forest freeway "
    "golfcourse harbor intersection mediumresidential mobilehomepark overpass parkinglot river runway "
    "sparseresidential storagetanks tenniscourt",
    "resisc45": "airplane airport baseball_diamond basketball_court beach bridge chaparral church circular_farmland "
    "cloud commercial_area dense_residential desert forest freeway golf_course ground_track_field harbor "
    "industrial_area intersection island lake meadow medium_residential mobile_home_park mountain overpass palace "
    "parking_lot railway railway_station rectangular_farmland river roundabout runway sea_ice ship snowberg "
    "sparse_residential stadium storage_tank tennis_court terrace thermal_power_station wetland",
    "aid": "Airport BareLand BaseballField Beach Bridge Center Church Commercial DenseResidential Desert Farmland "
    "Forest Industrial Meadow MediumResidential Mountain Park Parking Playground Pond Port RailwayStation Resort "
    "River School SparseResidential Square Stadium StorageTanks Viaduct",
    "whurs19": "Airport Beach Bridge Commercial Desert Farmland footballField Forest Industrial Meadow Mountain Park "
    "Parking Pond Port railwayStation Residential River Viaduct",
}


@pytest.fixture(scope="module")
def eurosat():
    return load_profile(BUNDLED / "eurosat.safetensors")


@pytest.mark.parametrize("name", FOLDERS)
def test_codes_follow_the_data_sets_folders(name):
    ontology, folders = load_ontology(name), sorted(FOLDERS[name].split(), key=str.lower)
    assert [ontology.codes[ontology.index(folder)] for folder in folders] == list(range(1, len(ontology.codes) + 1))


def test_the_profile_was_rebuilt_after_the_last_change_of_wording(eurosat):
    wording = tuple(land.fingerprint for land in load_ontology("eurosat").classes)
    assert {group.classes for group in eurosat.groups.values()} == {wording}


def test_it_holds_no_label_and_no_single_chip(eurosat):
    memory = Memory.unpack(eurosat.groups[GROUP].tensors)
    assert not memory.class_examples.any()
    assert memory.landmark_counts.min() >= LEAST_MEMBERS


@pytest.mark.parametrize(
    ("ontology", "chosen"), [("eurosat", "eurosat"), ("landcover", "satellite"), ("forest,town", "satellite")]
)
def test_only_its_own_ontology_gets_it(eurosat, ontology, chosen):
    assert choose_profile("auto", load_ontology(ontology), eurosat.encoder, 10).name == chosen
