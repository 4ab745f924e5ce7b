import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples import state
from tendon_wbc.signals import PlantState, Timing
from tendon_wbc.transport import cdr

VALUES = st.lists(st.floats(allow_nan=False), max_size=3).map(np.array)
TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=9)


@given(node=TEXT, latency=VALUES, period=VALUES)
def test_the_bytes_are_those_of_rosbags_at_every_alignment(node, latency, period):
    values = (1, -2, node, latency, period, 3, 4.5)
    store, name = cdr.typestore(), cdr.type_name(Timing)
    expected = bytes(store.serialize_cdr(store.types[name](*values), name))
    assert cdr.encode(Timing(*values)) == expected
    assert cdr.encode(cdr.decode(expected, Timing)) == expected


def test_a_message_cut_anywhere_is_refused(x3):
    data = cdr.encode(state(x3, 3))
    for size in range(len(data)):
        with pytest.raises(ValueError, match=r"cut short|CDR"):
            cdr.decode(data[:size], PlantState)


@given(place=st.integers(0, 1200), byte=st.integers(0, 255))
def test_a_damaged_message_raises_nothing_but_a_value_error(x3, place, byte):
    data = bytearray(cdr.encode(state(x3, 3)))
    data[place] = byte
    with contextlib.suppress(ValueError):
        assert isinstance(cdr.decode(bytes(data), PlantState), PlantState)
