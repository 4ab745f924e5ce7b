"""Copies of a bag with other signals, for cases that a short simulated run does not give."""

from dataclasses import replace

from recordings import written_by_rosbags
from tendon_wbc.recording.reader import Bag
from tendon_wbc.transport import cdr


def edited_bag(source, folder, edit):
    """Copy a bag with `edit(signal)` in place of each signal, or without it if that is None."""
    records = []
    for record in Bag(source).records():
        if record.topic is None:  # A standard message, which only repeats one of ours.
            continue
        signal = edit(cdr.decode(record.data, record.topic.signal))
        if signal is not None:
            records.append(replace(record, data=cdr.encode(signal)))
    return written_by_rosbags(records, folder)


def encoded_messages(bag, wanted):
    """Return the topic and the bytes of a bag's messages on these topics, as a graph sends them."""
    return [(topic, record.data) for topic, _, record in Bag(bag).messages(wanted)]
