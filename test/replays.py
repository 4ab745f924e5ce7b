"""Records bags as an unreliable graph would, edits them, and checks their replays."""

import json
from dataclasses import replace

import numpy as np

from tendon_wbc.recording.reader import Bag
from tendon_wbc.recording.writer import BagWriter
from tendon_wbc.replay.report import replay
from tendon_wbc.runtime.controller import Controller
from tendon_wbc.runtime.run import Run
from tendon_wbc.transport import cdr, topics

OFF, ON = topics.COMMANDS["off"], topics.COMMANDS["on"]
RUN_ID = 7


def record(folder, config, length, script, driver=None, slow_share=0.0, distort=None):
    """Record a run of `length` ticks, in which each stage misses `slow_share` of its ticks.

    `script` has, by tick, a function of the bridge and the reference stage that is called just
    before the bridge acts. `distort` takes the tick and the sensors, and returns other sensors.
    """
    run = Run(config, driver or config.build_simulated_robot(), RUN_ID, once=False)
    controller, bridge, rng = Controller.build(config), run.bridge, np.random.default_rng(1)
    bag = BagWriter(folder, topics.recorded(config.sources))

    def write(topic, signal):
        bag.write(topic, 0, cdr.encode(signal))
        return signal

    def step(stage, topic, signal):
        if signal and rng.random() >= slow_share:
            return write(topic, stage.step(signal))
        return None

    def write_events():
        for stage in (controller.reference, bridge):
            while stage.events:
                write(topics.EVENTS, stage.events.pop(0))

    write(topics.RUN_INFO, config.run_info(RUN_ID))
    for tick in range(length):
        sensors, faults = run.read()
        sensors = distort(tick, sensors) if distort else sensors
        state = write(topics.STATE, bridge.sense(sensors, 0, faults))
        reference = step(controller.reference, topics.REFERENCE, state)
        if target := step(controller.policy, topics.TARGET, reference):
            bridge.offer_target(target)
        for wiring in topics.stages(config.sources)[2:]:
            command = step(controller.stage(wiring), wiring.output, target)
            if command and rng.random() >= slow_share:
                bridge.offer(wiring.source, command)
        if tick in script:
            script[tick](bridge, controller.reference)
        write(topics.APPLIED, run.act())
        write_events()
        run.driver.advance()
    write(topics.APPLIED, run.shut_down())
    write_events()
    bag.close()
    return folder


def submitting(request):
    """Return a step of a script."""
    return lambda bridge, _: bridge.submit(request)


def rewritten(source, folder, edit, counted=True):
    """Copy a bag. `edit` returns the messages to write in place of each, or None for a loss."""
    bag = Bag(source)
    recorded = topics.recorded(bag.info().sources)
    writer = BagWriter(folder, recorded, counted=counted)
    for topic, stamp, stored in bag.messages(recorded):
        tick = -1 if topic is topics.RUN_INFO else stamp.tick
        signals = edit(topic, tick, bag.decode(stored, topic))
        if signals is None:
            writer.count_lost(topic, 1)
        for signal in signals or []:
            writer.write(topic, stored.time_ns, cdr.encode(signal))
    writer.close()
    return folder


def with_run_info(source, folder, field, edit):
    """Copy a bag, with `edit` applied to the content of one JSON field of its `run_info`."""

    def edit_message(topic, _, signal):
        if topic is topics.RUN_INFO:
            content = json.loads(getattr(signal, field))
            edit(content)
            signal = replace(signal, **{field: json.dumps(content)})
        return [signal]

    return rewritten(source, folder, edit_message)


def losing(lost_topics, ticks):
    return lambda topic, tick, signal: None if topic in lost_topics and tick in ticks else [signal]


def shifted(command, name="position", by=0.01):
    values = getattr(command.servo, name).copy()
    values[3] += by
    return replace(command, servo=replace(command.servo, **{name: values}))


def spans(result):
    return {s["topic"]: (s["first_tick"], s["last_tick"]) for s in result["unverifiable"]}


def event_kinds(folder):
    return {event.kind for event in Bag(folder).read(topics.EVENTS)}


def assert_reproduced(folder, overrides=None):
    """Every command is reproduced, and so is every decision of the supervisor."""
    result = replay(Bag(folder), overrides)
    assert (result["verdict"], result["notes"]) == ("reproduced", []), result
    assert result["max_command_difference"] <= 1e-6
    ticks = len(list(Bag(folder).read(topics.APPLIED)))
    assert result["ticks_compared"] == result["supervisor"]["ticks_checked"] == ticks
    return result
