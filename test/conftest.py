"""Options and fixtures that all the tests share."""

import os
import re
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tendon_wbc import shipped
from tendon_wbc.robot.description import Robot
from tendon_wbc.robot.kinematics import Kinematics
from tendon_wbc_ros.command import has_ros

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--require-ros", action="store_true", help="fail, not skip, without ROS")
    parser.addoption("--whole-week", action="store_true", help="do not shorten the first week")
    parser.addoption(
        "--expected-skips",
        metavar="REGEX",
        help="fail if a test skips for a reason that this does not match",
    )


def pytest_configure(config):
    # A shell's background job ignores SIGINT, and so would the programs that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if config.getoption("--require-ros") and not has_ros():
        raise pytest.UsageError("rclpy or tendon_wbc_msgs is missing: run `make setup`")


def pytest_sessionfinish(session):
    expected = session.config.getoption("--expected-skips")
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if expected is None or reporter is None:
        return
    for skip in reporter.stats.get("skipped", []):
        *_, reason = skip.longrepr
        if not re.search(expected, reason):
            reporter.write_line(f"\n{skip.nodeid} was not expected to skip. {reason}", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def no_stored_rehearsals(tmp_path_factory, monkeypatch):
    """Use an empty cache, so that no clip's rehearsal is remembered from elsewhere."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def public_data():
    """Return the folder of third-party test files, which the repository does not carry."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    path = Path(os.environ.get("TENDON_TEST_DATA", beside))
    if not path.is_dir():
        pytest.skip("no public test data: set TENDON_TEST_DATA")
    return path


@pytest.fixture(scope="session")
def x3():
    return Robot.load(shipped.ROBOTS.locate("x3"))


@pytest.fixture(scope="session")
def kinematics(x3):
    return Kinematics(x3)
