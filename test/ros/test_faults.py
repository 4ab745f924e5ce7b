"""The fault matrix, counted in ticks, under a bridge whose clock is slow."""

from contextlib import closing

import pytest

from fault_matrix import FAULTS

SLOWER = 8
REPLAYED = {
    "break a cable",
    "NaN from the policy",
    "delay targets by a tick",
    "cut the driver's connection",
    "freeze the IMU",
    "stop, by service",
}
"""Trips from the sensors, a stage's values, its timing, the driver and an operator."""


@pytest.fixture(scope="module")
def arenas(tmp_path_factory):
    from arena import Arenas

    with closing(Arenas(tmp_path_factory.mktemp("arenas"), SLOWER)) as shared:
        yield shared


@pytest.mark.long
@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_the_response_comes_in_time_and_lasts(arenas, fault):
    from arena import FAKETIME, require_replayed

    if "wall clock" in fault.name and not FAKETIME:
        pytest.skip("needs libfaketime")
    if fault.name in REPLAYED:
        arenas.close()  # An earlier fault may have kept messages from the bag.
    arenas.inflict(fault)
    if fault.name in REPLAYED:
        require_replayed(arenas.arena)
