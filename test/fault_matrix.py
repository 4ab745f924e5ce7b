"""Each fault, the response that it must get, and within how many ticks.

All begin in mid-dance under Mapping ON, with one process per node and the shipped limits. A tick
counts if it began after the fault, up to the one whose command is the response. `hardware_faults`
has those that need a real driver and its watchdog.
"""

from collections.abc import Callable
from dataclasses import dataclass

KNEE = "left_knee_joint"
BRIDGE, MAPPER = "motor_bridge", "tendon_mapper"


@dataclass(frozen=True)
class GraphFault:
    """A row of the matrix. The response must come within `ticks`, and must name `cause`."""

    name: str
    begin: Callable
    """Starts the fault in an `Arena`, and may return a function that ends it."""
    response: str
    """none, warning, stand (on the source that follows), or damp."""
    cause: str = ""
    ticks: int = 0


def tampered(node, *words):
    """Return a `begin` that tampers with the node's output topic."""
    return lambda arena: arena.tell(node, "topic", *words)


def robot(*words):
    """Return a `begin` that injects a failure into the simulated robot or its driver."""
    return lambda arena: arena.tell(BRIDGE, "robot", *words)


def freeze_moving_imu(arena):
    """Freeze the IMU once the dance is under way. At its still start, that would pass for rest."""
    arena.wait_ticks(35)
    return robot("imu")(arena)


def lost(node, *expected):
    """Return the two ways to lose a node, frozen and killed, which get the same response."""
    return [
        GraphFault(f"freeze {node}", lambda arena: arena.freeze(node), *expected),
        GraphFault(f"kill {node}", lambda arena: arena.kill(node), *expected),
    ]


NO_POLICY = ("damp", "policy: lost", 3)
NO_MAPPER = ("stand feedback", "mapping on: lost", 3)
NO_RECORDER = ("warning", "the recorder is lost", 110)
FOREIGN = ("warning", "a foreign publisher is on", 50)
FAULTS = [
    GraphFault("delay commands by 5 ms", tampered(MAPPER, "slow", 5), "none"),
    GraphFault("drop two commands", tampered(MAPPER, "drop", 2), "none"),
    GraphFault("drop two states", tampered(BRIDGE, "drop", 2), "none"),
    GraphFault("reorder states", tampered(BRIDGE, "reorder"), "none"),
    GraphFault("reorder targets", tampered("policy", "reorder"), "none"),
    GraphFault("reorder commands", tampered(MAPPER, "reorder"), "none"),
    GraphFault("step the wall clock forward 1 h", lambda arena: arena.step_clock(3600), "none"),
    GraphFault("step the wall clock back 1 h", lambda arena: arena.step_clock(-3600), "none"),
    GraphFault("stop another graph", lambda arena: arena.stop_another_graph(), "none"),
    GraphFault("a second mapper", lambda arena: arena.intrude("motor_command/on"), *FOREIGN),
    GraphFault("a second policy", lambda arena: arena.intrude("joint_target"), *FOREIGN),
    GraphFault("drop three commands", tampered(MAPPER, "drop", 3), *NO_MAPPER),
    GraphFault("delay commands by a tick", tampered(MAPPER, "delay", 1), *NO_MAPPER),
    GraphFault("NaN from the mapper", tampered(MAPPER, "nan"), "stand feedback", "not finite", 1),
    *lost("static_calibration", "none"),
    *lost("recorder", *NO_RECORDER),
    GraphFault("fill the disk", lambda arena: arena.fill_disk(), *NO_RECORDER),
    *lost(MAPPER, *NO_MAPPER),
    GraphFault(
        "freeze a joint's encoder", robot("freeze", KNEE), "stand off", "suspect encoder", 50
    ),
    GraphFault("loosen a cable", robot("loosen", KNEE), "stand on", "slack cable", 100),
    GraphFault("heat a motor to 85 °C", lambda arena: arena.heat(KNEE), "stand on", "heat", 6),
    GraphFault("break a cable", robot("break", KNEE), "damp", "broken cable", 25),
    GraphFault("freeze the IMU", freeze_moving_imu, "damp", "the IMU is frozen", 5),
    GraphFault("fix the IMU's orientation", robot("orientation"), "damp", "stays fixed", 50),
    GraphFault("NaN from a sensor", robot("nan"), "damp", "not finite", 1),
    GraphFault("NaN from the reference", tampered("reference", "nan"), "damp", "not finite", 1),
    GraphFault("NaN from the policy", tampered("policy", "nan"), "damp", "not finite", 1),
    GraphFault("delay targets by a tick", tampered("policy", "delay", 1), *NO_POLICY),
    *lost("reference", *NO_POLICY),
    *lost("policy", *NO_POLICY),
    GraphFault("cut the driver's connection", robot("cut"), "damp", "the connection is cut", 3),
    GraphFault("freeze the driver's clock", robot("stale"), "damp", "clock stands still", 3),
    GraphFault(
        "stop, by service", lambda arena: arena.stop("service"), "damp", "emergency stop", 3
    ),
    GraphFault("stop, by topic", lambda arena: arena.stop("topic"), "damp", "emergency stop", 3),
    GraphFault("freeze motor_bridge", lambda arena: arena.stall(), "damp", "the bridge stalled", 1),
    GraphFault("Ctrl-C", lambda arena: arena.interrupt(), "damp", "damping", 3),
]
