import pytest

from examples import run
from logs import UNIT
from tendon_wbc_training.transmission.data.sources import read_log


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("excitation") / "bag"
    assert run(excite=True, record=str(folder), **UNIT).completed
    return folder


@pytest.fixture(scope="session")
def loaded_bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("excitation") / "loaded"
    assert run(excite=True, loaded=True, seconds=40, record=str(folder), **UNIT).completed
    return folder


@pytest.fixture(scope="session")
def short_bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("excitation") / "short"
    run(excite=True, seconds=3, record=str(folder))
    return folder


@pytest.fixture(scope="session")
def log(bag):
    return read_log([bag])
