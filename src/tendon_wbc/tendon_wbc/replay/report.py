"""Replays a whole bag, and says what came of it."""

from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.chain import ReplayChain
from tendon_wbc.replay.controller import Controller, Overrides
from tendon_wbc.replay.ticks import TickReader
from tendon_wbc.transport import topics

TOLERANCE = 1e-6
BATCH_TICKS = 64
COMMANDS = {topics.APPLIED, *topics.COMMANDS.values()}


def replay(
    bag: Bag, given: Overrides | None = None, tolerance: float = TOLERANCE
) -> dict[str, Any]:
    """docs/bags.md explains each key."""
    given = given or Overrides()
    bag.require([topics.RUN_INFO, topics.EVENTS, topics.STATE, topics.APPLIED])
    controller = Controller(bag, given)
    chain = ReplayChain(controller, given.mapping, tolerance)
    expected = [own for own in chain.recorded if own.probed and own is not topics.RUN_INFO]
    bag.require(expected)
    count, ticks = 0, iter(TickReader(bag, controller.run_id, expected))
    with np.errstate(all="ignore"):
        while batch := list(islice(ticks, BATCH_TICKS)):
            chain.run(batch)
            count += len(batch)

    checks = [check for topic, check in chain.checks.items() if topic in chain.recorded]
    commands = [check for topic, check in chain.checks.items() if topic in COMMANDS]
    worst = max(commands, key=lambda check: check.largest).content()
    spans = sorted((span for own in checks for span in own.spans), key=lambda own: own.first_tick)
    compared = max(check.compared for check in commands)
    if not compared:
        verdict = "unverified"
    elif any(check.differing and not check.changed for check in checks):
        verdict = "differs"
    elif controller.changed:
        verdict = "what-if"
    else:
        verdict = "partial" if spans else "reproduced"
    largest = {"topic": worst["topic"], "tick": worst["tick"], "motor": worst["name"]}
    unplayed = [f"{name}: the bag plays no such clip" for name in sorted(controller.unplayed)]
    return {
        "verdict": verdict,
        "max_command_difference": worst["max_difference"],
        "largest_at": largest if worst["max_difference"] else None,
        "ticks": count,
        "ticks_compared": chain.checks[topics.APPLIED].compared,
        "tolerance": tolerance,
        "topics": [check.content() for check in checks],
        "unverifiable": [asdict(span) for span in spans],
        "changed": sorted(controller.changed),
        "notes": controller.notes + unplayed,
    }
