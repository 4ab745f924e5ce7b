"""These tests run the real graph, on loopback, each in a separate namespace."""

import os
import uuid

import pytest

from tendon_wbc_ros.command import has_ros
from tendon_wbc_ros.transport import network


@pytest.fixture(scope="package", autouse=True)
def ros_on_loopback(tmp_path_factory):
    if not has_ros():
        pytest.skip("needs rclpy and the built tendon_wbc_msgs")
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    before = dict(os.environ)
    os.environ.update(network.environment("loopback"))
    os.environ["ROS_LOG_DIR"] = str(tmp_path_factory.mktemp("ros_log"))
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    for name in network.environment("loopback"):
        del os.environ[name]  # The graph must choose loopback by itself.
    yield
    rclpy.shutdown()
    os.environ.update(before)


@pytest.fixture
def graphs(tmp_path, no_stored_rehearsals):
    """Return a function that makes another `LiveGraph`. All are closed after the test."""
    from live_graph import LiveGraph

    made = []

    def another():
        made.append(
            LiveGraph(f"/test_{uuid.uuid4().hex[:8]}", tmp_path / f"graph{len(made) or ''}")
        )
        return made[-1]

    yield another
    for started in made:
        started.close()


@pytest.fixture
def graph(graphs):
    return graphs()
