"""The fault matrix, counted in ticks, under a bridge whose clock is slow."""

from contextlib import closing

import pytest

from fault_matrix import FAULTS

SLOWER = 8


@pytest.fixture(scope="module")
def arenas(tmp_path_factory):
    from arena import Arenas

    with closing(Arenas(tmp_path_factory.mktemp("arenas"), SLOWER)) as own:
        yield own


@pytest.mark.long
@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_the_response_comes_in_time_and_lasts(arenas, fault):
    from arena import FAKETIME

    if "wall clock" in fault.name and not FAKETIME:
        pytest.skip("needs libfaketime")
    arenas.inflict(fault)
