"""Keeps the graph's network traffic on this computer, unless the user opens it.

That is the default because anyone who can publish to the graph can move the robot.
"""

import os
from pathlib import Path
from typing import IO

from tendon_wbc.errors import InputError
from tendon_wbc.locks import claim_name

PROFILE = Path(__file__).with_name("loopback.xml")
FAST_DDS = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp")
"""The middlewares that can be confined to the loopback address."""
NOT_CONFINABLE = {
    "rmw_cyclonedds_cpp": "Cyclone DDS listens on every interface, whatever CYCLONEDDS_URI says",
    "rmw_zenoh_cpp": "Zenoh's router is a separate program, and it relays to other machines",
}


def environment(network: str) -> dict[str, str]:
    """Return the variables that a process must set before it starts ROS.

    ROS's own LOCALHOST discovery range only limits whom a node talks to, and Fast DDS still binds
    every interface. We therefore leave discovery to a profile that binds the loopback address
    alone, and turn off each setting that could replace that profile or add to it.

    Raises `InputError` if `network` is `loopback` and the middleware cannot be confined.
    """
    if network == "open":
        return {}
    middleware = _middleware()
    if middleware not in FAST_DDS:
        reason = NOT_CONFINABLE.get(middleware, "only Fast DDS is known to allow that")
        raise InputError(
            f"the middleware {middleware} cannot be confined to loopback: {reason}. Export "
            f"RMW_IMPLEMENTATION={FAST_DDS[0]}, also for the `ros2` tools. Or, if other machines "
            "may command the robot, set `network` to `open`, also in a `topics` driver's config."
        )
    if not PROFILE.is_file():  # Fast DDS would go on without it, and listen on every interface.
        raise InputError(f"{PROFILE} is missing; install tendon_wbc_ros again")
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOCALHOST_ONLY": "",  # It overrides the range, and adds an unconfined transport.
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "ROS2_EASY_MODE": "",
        "FASTDDS_ENVIRONMENT_FILE": "",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(PROFILE),
        "FASTDDS_DEFAULT_PROFILES_FILE": str(PROFILE),
        "SKIP_DEFAULT_XML_FILE": "1",  # A profile in the working directory would replace ours.
    }


def claim_namespace(namespace: str, domain: int) -> IO[str]:
    """Return a lock that keeps any other run or replay on this machine out of the namespace."""
    where = f"the namespace /{namespace.lstrip('/')} of ROS domain {domain}"
    taken = f"another graph is running in {where}; stop it, or choose another namespace or domain"
    return claim_name(where, taken)


def _middleware() -> str:
    """Return the name of the middleware that ROS will use.

    If the shell names none and Fast DDS is not installed, ROS takes any other that it finds.
    """
    if os.environ.get("RMW_IMPLEMENTATION"):
        return os.environ["RMW_IMPLEMENTATION"]
    from rclpy.utilities import get_rmw_implementation_identifier

    return get_rmw_implementation_identifier()
