"""`network:=loopback` either confines the graph to the loopback address or refuses to start."""

import json

import psutil
import pytest

from examples import refusal
from tendon_wbc.errors import InputError
from tendon_wbc_ros import command
from tendon_wbc_ros.transport import network

DEFAULT_TRANSPORTS = """<?xml version="1.0"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="lab" is_default_profile="true">
    <rtps><useBuiltinTransports>true</useBuiltinTransports></rtps>
  </participant>
</profiles>
"""


@pytest.mark.parametrize("middleware", ["rmw_cyclonedds_cpp", "rmw_zenoh_cpp", "rmw_connextdds"])
def test_another_middleware_is_refused_unless_the_network_is_open(capsys, monkeypatch, middleware):
    monkeypatch.setenv("RMW_IMPLEMENTATION", middleware)
    message = refusal(command.main, capsys, "--seconds", "1")
    assert f"{middleware} cannot be confined" in message
    assert "RMW_IMPLEMENTATION=rmw_fastrtps_cpp" in message
    assert network.environment("open") == {}


def test_a_middleware_that_ros_fell_back_to_is_refused(monkeypatch):
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)
    monkeypatch.setattr(
        "rclpy.utilities.get_rmw_implementation_identifier", lambda: "rmw_cyclonedds_cpp"
    )
    with pytest.raises(InputError, match="Cyclone DDS listens on every interface"):
        network.environment("loopback")


def test_an_installation_that_lacks_the_profile_is_refused(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(network, "PROFILE", tmp_path / "loopback.xml")
    assert "loopback.xml is missing" in refusal(command.main, capsys, "--seconds", "1")


def test_no_fast_dds_setting_of_the_users_opens_a_port(graph, monkeypatch, tmp_path):
    profile = tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml"
    profile.write_text(DEFAULT_TRANSPORTS)
    variables = tmp_path / "variables.json"
    variables.write_text(json.dumps({"ROS_DISCOVERY_SERVER": "127.0.0.1:11811"}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(profile))
    monkeypatch.setenv("FASTDDS_ENVIRONMENT_FILE", str(variables))
    monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "LARGE_DATA")
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    graph.start_in_one_process("--lockstep", "--motion", "none", "--seconds", 3600)
    graph.wait_ticks(1)
    sockets = psutil.Process(graph.processes["graph"].pid).net_connections("inet")
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
