"""Replays a whole bag, and sums up the result."""

from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

from tendon_wbc.recording.reader import Bag
from tendon_wbc.replay.chain import ReplayChain
from tendon_wbc.replay.recorded_run import Overrides, RecordedRun
from tendon_wbc.replay.ticks import TickReader
from tendon_wbc.transport import topics

TOLERANCE = 1e-6
"""The largest difference between two commands that still counts as the same, in rad."""
BATCH_TICKS = 64
COMMAND_TOPICS = {topics.APPLIED, *topics.COMMANDS.values()}


def replay(
    bag: Bag, overrides: Overrides | None = None, tolerance: float = TOLERANCE
) -> dict[str, Any]:
    """Return the report of `tendon bag replay --json`, which has these keys:

    verdict: See docs/bags.md.
    max_command_difference: In rad, over the motor commands and the applied one. It is None if none
        was compared, and 1e9 for a NaN against a number.
    largest_at: That difference's `topic`, `tick` and `motor`.
    ticks, ticks_compared: The ticks in the bag, and those whose applied command was compared.
    topics: Each with `ticks_compared`, `ticks_differing`, `first_differing_tick`, and
        `max_difference` with its `tick` and `name`.
    supervisor: `ticks_checked`, `first_differing_tick`, and the `responses` that it decided, which
        are its fallbacks and trips.
    unverifiable: Spans, each with `topic`, `first_tick`, `last_tick` and `reason`.
    changed: What was replaced on request. A file with the recorded hash is no change.
    notes: Which files have another hash than the bag's.
    """
    bag.require([topics.RUN_INFO, topics.EVENTS, topics.STATE, topics.APPLIED])
    run = RecordedRun(bag, overrides or Overrides())
    chain = ReplayChain(run, tolerance)
    per_tick = [t for t in run.recorded_topics if t.probed and t is not topics.RUN_INFO]
    bag.require(per_tick)
    tick_count, recorded_ticks = 0, iter(TickReader(bag, run.run_id, per_tick))
    with np.errstate(all="ignore"):
        while batch := list(islice(recorded_ticks, BATCH_TICKS)):
            chain.replay(batch)
            tick_count += len(batch)

    comparisons = [chain.comparisons[topic] for topic in per_tick if topic in chain.comparisons]
    commands = [c for topic, c in chain.comparisons.items() if topic in COMMAND_TOPICS]
    spans = [span for comparison in comparisons for span in comparison.spans]
    stage_differs = any(c.ticks_differing and not c.is_replaced for c in comparisons)
    if not any(comparison.ticks_compared for comparison in commands):
        verdict = "unverified"
    elif stage_differs or chain.decisions.first_differing_tick is not None:
        verdict = "differs"
    elif run.replaced:
        verdict = "what-if"
    else:
        verdict = "partial" if spans else "reproduced"
    worst = max(commands, key=lambda comparison: comparison.max_difference).content()
    largest_at = {"topic": worst["topic"], "tick": worst["tick"], "motor": worst["name"]}
    unplayed = [f"{name}: the bag plays no such clip" for name in sorted(run.unplayed_clips)]
    return {
        "verdict": verdict,
        "max_command_difference": worst["max_difference"],
        "largest_at": largest_at if worst["max_difference"] else None,
        "ticks": tick_count,
        "ticks_compared": chain.comparisons[topics.APPLIED].ticks_compared,
        "tolerance": tolerance,
        "topics": [comparison.content() for comparison in comparisons],
        "supervisor": chain.decisions.content(),
        "unverifiable": [asdict(span) for span in sorted(spans, key=lambda span: span.first_tick)],
        "changed": sorted(run.replaced),
        "notes": run.notes + unplayed,
    }
