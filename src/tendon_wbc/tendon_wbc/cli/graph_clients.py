"""Finds the parts of `tendon` commands that talk to a running graph, and therefore need ROS."""

from typing import Any

from tendon_wbc.errors import TendonError

ENTRY_POINTS = "tendon_wbc.graph_clients"


def load_graph_client(name: str) -> Any:
    """Return what the package `tendon_wbc_ros` has registered under this name."""
    from importlib.metadata import entry_points

    try:
        return entry_points(group=ENTRY_POINTS)[name].load()
    except (KeyError, ImportError) as error:
        raise TendonError(
            f"needs ROS 2 and the built tendon_wbc_msgs: run `make setup` in a checkout ({error})"
        ) from None
