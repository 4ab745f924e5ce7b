"""A recorded run that the tests of bags share."""

import pytest

from examples import run


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags") / "run"
    run(mapping="on", seconds=1, record=str(folder))
    return folder
