"""The topics that `Bag.read` can read. Their table is in `transport.topics`."""

from tendon_wbc.transport.topics import (
    APPLIED,
    COMMANDS,
    EVENTS,
    REFERENCE,
    RUN_INFO,
    STATE,
    TARGET,
    TIMING,
)

__all__ = ["APPLIED", "COMMANDS", "EVENTS", "REFERENCE", "RUN_INFO", "STATE", "TARGET", "TIMING"]
