"""Each fault, the response that it must get, and within how many ticks.

All begin in mid-dance under Mapping ON, a process a node, with the shipped limits. A tick counts
if it began after the fault, up to the one whose command is the response. `hardware_faults` has
those that need a real driver and its watchdog.
"""

from collections.abc import Callable
from dataclasses import dataclass

KNEE = "left_knee_joint"
BRIDGE, MAPPER = "motor_bridge", "tendon_mapper"


@dataclass(frozen=True)
class Fault:
    name: str
    begin: Callable
    """Takes the arena, and may give back a function that ends the fault."""
    response: str
    """none, warning, stand (on the source that follows), or damp."""
    cause: str = ""
    ticks: int = 0


def tampered(node, *words):
    return lambda arena: arena.tell(node, "topic", *words)


def robot(*words):
    return lambda arena: arena.tell(BRIDGE, "robot", *words)


def lost(node, *expected):
    return [
        Fault(f"freeze {node}", lambda arena: arena.freeze(node), *expected),
        Fault(f"kill {node}", lambda arena: arena.kill(node), *expected),
    ]


NO_POLICY, NO_MAPPER = ("damp", "policy: lost", 3), ("stand feedback", "mapping on: lost", 3)
NO_RECORDER = ("warning", "the recorder is lost", 110)
FOREIGN = ("warning", "a foreign publisher is on", 50)
FAULTS = [
    Fault("delay commands by 5 ms", tampered(MAPPER, "slow", 5), "none"),
    Fault("drop two commands", tampered(MAPPER, "drop", 2), "none"),
    Fault("drop two states", tampered(BRIDGE, "drop", 2), "none"),
    Fault("reorder states", tampered(BRIDGE, "reorder"), "none"),
    Fault("reorder targets", tampered("policy", "reorder"), "none"),
    Fault("reorder commands", tampered(MAPPER, "reorder"), "none"),
    Fault("step the wall clock forward 1 h", lambda arena: arena.step_clock(3600), "none"),
    Fault("step the wall clock back 1 h", lambda arena: arena.step_clock(-3600), "none"),
    Fault("stop another graph", lambda arena: arena.stop_another_graph(), "none"),
    Fault("a second mapper", lambda arena: arena.intrude("motor_command/on"), *FOREIGN),
    Fault("a second policy", lambda arena: arena.intrude("joint_target"), *FOREIGN),
    Fault("drop three commands", tampered(MAPPER, "drop", 3), *NO_MAPPER),
    Fault("delay commands by a tick", tampered(MAPPER, "delay", 1), *NO_MAPPER),
    Fault("NaN from the mapper", tampered(MAPPER, "nan"), "stand feedback", "not finite", 1),
    *lost("static_calibration", "none"),
    *lost("recorder", *NO_RECORDER),
    Fault("fill the disk", lambda arena: arena.fill_disk(), *NO_RECORDER),
    *lost(MAPPER, *NO_MAPPER),
    Fault("freeze a joint's encoder", robot("freeze", KNEE), "stand off", "suspect encoder", 50),
    Fault("loosen a cable", robot("loosen", KNEE), "stand on", "slack cable", 100),
    Fault("heat a motor to 85 °C", lambda arena: arena.heat(KNEE), "stand on", "heat", 6),
    Fault("break a cable", robot("break", KNEE), "damp", "broken cable", 25),
    Fault("freeze the IMU", robot("imu"), "damp", "the IMU is frozen", 5),
    Fault("fix the IMU's orientation", robot("orientation"), "damp", "stays fixed", 50),
    Fault("NaN from a sensor", robot("nan"), "damp", "not finite", 1),
    Fault("NaN from the reference", tampered("reference", "nan"), "damp", "not finite", 1),
    Fault("NaN from the policy", tampered("policy", "nan"), "damp", "not finite", 1),
    Fault("delay targets by a tick", tampered("policy", "delay", 1), *NO_POLICY),
    *lost("reference", *NO_POLICY),
    *lost("policy", *NO_POLICY),
    Fault("cut the driver's link", robot("cut"), "damp", "the link is cut", 3),
    Fault("freeze the driver's clock", robot("stale"), "damp", "clock stands still", 3),
    Fault("stop, by service", lambda arena: arena.stop("service"), "damp", "emergency stop", 3),
    Fault("stop, by topic", lambda arena: arena.stop("topic"), "damp", "emergency stop", 3),
    Fault("freeze motor_bridge", lambda arena: arena.stall(), "damp", "the bridge stalled", 1),
    Fault("Ctrl-C", lambda arena: arena.interrupt(), "damp", "damping", 3),
]
