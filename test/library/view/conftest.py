import pytest

from examples import run


@pytest.fixture(scope="package")
def bag(tmp_path_factory):
    """Return a bag of two seconds of walking with Mapping ON. Its name is markup."""
    folder = tmp_path_factory.mktemp("view") / "<b>run"
    run(seconds=2, motion=["walk"], mapping="on", record=str(folder))
    return folder


@pytest.fixture(scope="package")
def short_bag(tmp_path_factory):
    """Return a bag of one second with Mapping OFF, in which the robot faces another way."""
    folder = tmp_path_factory.mktemp("view") / "short"
    run(seconds=1, motion=["walk"], mapping="off", heading=120, record=str(folder))
    return folder
