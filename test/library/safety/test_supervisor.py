"""The state machine alone: each kind of fault gets the response that the table gives it."""

import pytest

from tendon_wbc.errors import RefusedError
from tendon_wbc.safety.faults import EMERGENCY_STOP, Fault, FaultKind, Response
from tendon_wbc.safety.supervisor import Monitored, Reset, SetMapping, SetMode, Supervisor

STATE_AFTER = {
    Response.WARN: ("active", "on", False, "warning"),
    Response.STAND: ("active", "on", True, "fallback"),
    Response.STAND_ON_FEEDBACK: ("active", "feedback", True, "fallback"),
    Response.STAND_ON_OFF: ("active", "off", True, "fallback"),
    Response.DAMP: ("fault", "on", False, "trip"),
}


@pytest.mark.parametrize("kind", FaultKind)
def test_a_fault_is_answered_once_and_nothing_resumes_when_it_passes(kind):
    supervisor, fault = Supervisor("active", "on"), Fault(kind, "the cause")
    changes = [supervisor.update(Monitored(faults)) for faults in ([fault], [fault], [])]
    *expected, event = STATE_AFTER[fault.response]
    state = supervisor.state
    assert [state.mode, state.source, state.fallback] == expected
    assert changes == [[(event, "the cause")], [], []]


def test_the_gravest_fault_decides_and_the_first_cause_is_kept():
    supervisor = Supervisor("active", "on")
    faults = [Fault(FaultKind.CABLE_SLACK, "slack"), Fault(FaultKind.FALL, "fall")]
    assert supervisor.update(Monitored(faults)) == [("trip", "fall")]
    assert supervisor.update(EMERGENCY_STOP) == []
    assert supervisor.update(Reset()) == [("reset", "fall")]


@pytest.mark.parametrize(
    ("mode", "refused"),
    [("limp", SetMode("hold")), ("hold", SetMode("active")), ("active", SetMapping("on"))],
)
def test_without_its_watchdog_the_robot_is_neither_stiffened_nor_dropped(mode, refused):
    supervisor = Supervisor(mode, "feedback")
    supervisor.update(Monitored([Fault(FaultKind.WATCHDOG_LOST, "no watchdog")]))
    before = supervisor.state
    with pytest.raises(RefusedError, match="no watchdog"):
        supervisor.update(refused)
    assert (supervisor.state, before.mode) == (before, mode)


def test_only_a_stop_commands_motors_that_nobody_has_asked_for():
    supervisor = Supervisor("limp", "on")
    supervisor.update(Fault(FaultKind.CONNECTION_LOST, "connection"))
    assert not supervisor.state.engaged
    supervisor.update(EMERGENCY_STOP)
    assert supervisor.state.engaged
