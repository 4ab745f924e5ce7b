"""Whoever can publish to the graph can move the robot, so by default it stays on loopback."""

import os
from pathlib import Path

PROFILE = Path(__file__).with_name("loopback.xml")


def environment(network: str) -> dict[str, str]:
    """What a process must have set before it starts ROS.

    ROS's own LOCALHOST range only limits whom we talk to: Fast DDS still binds every interface.
    So there we leave discovery to a profile that binds the loopback address alone.
    """
    if network == "open":
        return {}
    fast_dds = "fastrtps" in (os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp")
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT" if fast_dds else "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(PROFILE),
        "FASTDDS_DEFAULT_PROFILES_FILE": str(PROFILE),
    }
