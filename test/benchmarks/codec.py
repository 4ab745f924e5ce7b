"""Times our CDR codec beside rclpy's and rosbags', on the largest message of a tick.

    python test/benchmarks/codec.py

Each one's time covers the whole way between a signal and its bytes, in both directions.
"""

import tempfile
import timeit
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message

from tendon_wbc.recording.reader import Bag
from tendon_wbc.runtime.config import resolve
from tendon_wbc.runtime.loop import Loop
from tendon_wbc.runtime.settings import Settings
from tendon_wbc.signals import ReferenceCommand
from tendon_wbc.transport import cdr, topics
from tendon_wbc_ros.transport import wire


def plan_copies(signal, message):
    """Return the fields to copy, found once so that no peer pays for the search."""
    arrays, scalars = [], []
    for field in fields(signal):
        value = getattr(signal, field.name)
        if is_dataclass(value):
            more_arrays, more_scalars = plan_copies(value, getattr(message, field.name))
            arrays, scalars = arrays + more_arrays, scalars + more_scalars
        elif hasattr(message, field.name):
            (arrays if isinstance(value, np.ndarray) else scalars).append(
                (message, field.name, value)
            )
    return arrays, scalars


def peer(signal, message, to_sequence, serialise, deserialise):
    """Return a function that fills a reused message, serialises it and reads it back."""
    arrays, scalars = plan_copies(signal, message)

    def round_trip():
        for owner, name, value in arrays:
            setattr(owner, name, to_sequence(value))
        for owner, name, value in scalars:
            setattr(owner, name, value)
        deserialise(serialise(message))
        for owner, name, _ in arrays:
            np.asarray(getattr(owner, name))

    return round_trip


def main():
    with tempfile.TemporaryDirectory() as scratch:
        Loop(resolve(Settings(seconds=0.1, record=f"{scratch}/bag"))).run_to_end()
        signal = next(Bag(Path(scratch, "bag")).read(topics.REFERENCE))
    data, store, name = cdr.encode(signal), cdr.typestore(), cdr.type_name(ReferenceCommand)
    ros_class = wire.message_class(topics.REFERENCE)
    codecs = {
        "ours": lambda: cdr.decode(cdr.encode(signal), ReferenceCommand),
        "rclpy": peer(
            signal,
            ros_class(),
            wire.sequence,
            serialize_message,
            lambda raw: deserialize_message(raw, ros_class),
        ),
        "rosbags": peer(
            signal,
            store.deserialize_cdr(data, name),
            np.ravel,
            lambda message: store.serialize_cdr(message, name),
            lambda raw: store.deserialize_cdr(raw, name),
        ),
    }
    rounds = [[timeit.timeit(codec, number=200) for codec in codecs.values()] for _ in range(20)]
    times_us = np.median(rounds, axis=0) / 200 * 1e6
    for codec, time_us in zip(codecs, times_us, strict=True):
        print(f"{codec}: {time_us:.0f} µs, {time_us / times_us[0]:.1f} times ours")


if __name__ == "__main__":
    main()
