"""The engagement state machine: `limp ⇄ hold ⇄ active`, and `fault` from anywhere.

It does no I/O. Requests and faults go into `Supervisor.update`, and the changes come out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from tendon_wbc.errors import RefusedError
from tendon_wbc.safety.faults import ENDS_HOLD, MAY_HOLD, Fault, FaultKind, Response
from tendon_wbc.signals import EventKind, Mode, Source

NEXT_MODES: dict[Mode, tuple[Mode, ...]] = {
    "limp": ("limp", "hold"),
    "hold": ("limp", "hold", "active"),
    "active": ("hold", "active"),
    "fault": (),
}
STIFF_MODES = ("hold", "active")

Veto = Callable[[Mode, Mode, Source], str | None]
"""Given the present mode, the requested mode and its source, returns a reason to refuse or None."""


@dataclass(frozen=True)
class SetMode:
    """An operator's request for a mode, as it was typed."""

    mode: str


@dataclass(frozen=True)
class SetMapping:
    """An operator's request for a mapping. It also releases the fallback."""

    source: Source


@dataclass(frozen=True)
class Reset:
    """An operator's request to leave `fault`: for `hold` if the motors hold, else for `limp`."""


@dataclass(frozen=True)
class ShutDown:
    """The run is ending, so the motors are damped."""


@dataclass(frozen=True)
class Monitored:
    """All the faults that the monitors see at this tick. They replace those of the last tick."""

    faults: Sequence[Fault] = ()


@dataclass(frozen=True)
class Resynchronise:
    """The state that a bag shows, for a replay that lacks the inputs which led to it."""

    mode: Mode
    source: Source
    fallback: bool
    frozen: bool = False


SupervisorInput = SetMode | SetMapping | Reset | ShutDown | Monitored | Fault | Resynchronise


class SupervisorState(NamedTuple):
    """What the supervisor has decided."""

    mode: Mode
    source: Source
    engaged: bool
    """Whether the motors are commanded. Until someone asks for a mode or a stop, they are not."""
    fallback: bool = False
    """Whether the robot must stand, and play nothing, until a mapping is chosen again."""
    cause: str = ""
    """The message of the fault that led to `fault`, to the fallback or to `hold`."""
    frozen: bool = False
    """Whether the motors keep their last command, as `on_fault: hold` asks.

    It begins with `fault`. It outlasts the reset, so that a reset moves nothing, and ends at the
    next request for a mode, or when the motors are damped.
    """


class Change(NamedTuple):
    """Something that the operator and the bag are told: an event's kind and detail."""

    kind: EventKind
    detail: str


class Supervisor:
    """Decides the mode and the source. Only an operator's request leaves a fault or a fallback."""

    def __init__(
        self,
        mode: Mode,
        source: Source,
        stands: bool = True,
        veto: Veto = lambda *_: None,
        can_freeze: Callable[[], bool] = lambda: False,
    ) -> None:
        """`stands` says whether a policy can keep the robot standing after a fault.

        It is false for a robot that hangs with no policy, which holds its pose instead.
        `can_freeze` says whether a fault of `MAY_HOLD` is to freeze the present command.
        """
        self._state = SupervisorState(mode, source, engaged=mode != "limp")
        self._stands, self._veto, self._can_freeze = stands, veto, can_freeze
        self._lasting_fault: Fault | None = None
        self._warnings: list[Fault] = []

    @property
    def state(self) -> SupervisorState:
        return self._state

    @property
    def warnings(self) -> list[str]:
        """The messages of the present faults that call for no more than a warning."""
        return [fault.message for fault in self._warnings]

    def update(self, event: SupervisorInput) -> list[Change]:
        """Take in one request or report, and return what has changed.

        A request that is not allowed raises `RefusedError`, and changes nothing.
        """
        state = self._state
        match event:
            case Monitored(faults):
                return self._monitor(faults)
            case Fault():
                return self._respond(event, is_new=True)
            case SetMode(mode):
                self.check(event)
                cause = state.cause if state.fallback else ""
                self._state = state._replace(
                    mode=cast(Mode, mode), engaged=True, cause=cause, frozen=False
                )
                is_unchanged = mode == state.mode and not state.frozen
                return [] if is_unchanged else [Change(EventKind.MODE, mode)]
            case SetMapping(source):
                self.check(event)
                if source == state.source and not state.fallback:
                    return []
                cause = state.cause if state.mode == "fault" else ""
                self._state = state._replace(source=source, fallback=False, cause=cause)
                return [Change(EventKind.SWITCH, source)]
            case Reset():
                return self._reset()
            case ShutDown():
                self._state = state._replace(mode="fault", frozen=False)
                return [Change(EventKind.SHUTDOWN, "damping")]
            case Resynchronise(mode, source, fallback, frozen):
                self._state = state._replace(
                    mode=mode, source=source, fallback=fallback, frozen=frozen
                )
                return []

    def check(self, request: SetMode | SetMapping) -> None:
        """Raise `RefusedError` if `update` would refuse this request."""
        state = self._state
        if isinstance(request, SetMapping):
            mode, source = state.mode, request.source
            needs_sound_robot = state.mode in STIFF_MODES
        else:
            mode, source = self._next_mode(request.mode), state.source
            needs_sound_robot = mode == "active" or (state.mode, mode) == ("limp", "hold")
        if reason := self._veto(state.mode, mode, source):
            raise RefusedError(reason)
        if needs_sound_robot and self._lasting_fault:
            raise RefusedError(f"not while this lasts: {self._lasting_fault.message}")

    def _reset(self) -> list[Change]:
        state, lasting = self._state, self._lasting_fault
        if state.mode != "fault":
            raise RefusedError(f"nothing to reset: the mode is {state.mode}")
        if state.frozen and lasting and lasting.response is Response.DAMP:
            raise RefusedError(
                f"not while this lasts: {lasting.message}; to move the robot by hand, support it "
                "and press stop"
            )
        self._state = state._replace(mode="hold" if state.frozen else "limp", cause="")
        return [Change(EventKind.RESET, state.cause)]

    def _next_mode(self, word: str) -> Mode:
        state = self._state
        if state.mode == "fault":
            raise RefusedError(f"in fault ({state.cause}); reset first")
        if word not in NEXT_MODES[state.mode]:
            choices = ", ".join(NEXT_MODES[state.mode])
            remedy = "hold first" if word in NEXT_MODES["hold"] else f"choose one of: {choices}"
            raise RefusedError(f"cannot go from {state.mode} to {word!r}; {remedy}")
        return word

    def _monitor(self, faults: Sequence[Fault]) -> list[Change]:
        """Give each new warning once, and respond to the gravest of the other faults."""
        warnings = [fault for fault in faults if fault.response is Response.WARN]
        changes = [
            Change(EventKind.WARNING, f.message) for f in warnings if f not in self._warnings
        ]
        self._warnings = warnings
        is_new = self._lasting_fault is None
        self._lasting_fault = None
        if len(faults) > len(warnings):
            self._lasting_fault = max(faults, key=self._gravity)
            changes += self._respond(self._lasting_fault, is_new)
        return changes

    def _gravity(self, fault: Fault) -> tuple[bool, Response]:
        """Return a key that sorts faults by their response, with those that damp last."""
        return self._damps(fault), fault.response

    def _damps(self, fault: Fault) -> bool:
        state = self._state
        if fault.kind in MAY_HOLD:
            return not (state.frozen or (state.mode in STIFF_MODES and self._can_freeze()))
        return fault.response is Response.DAMP or (state.frozen and fault.kind in ENDS_HOLD)

    def _respond(self, fault: Fault, is_new: bool) -> list[Change]:
        if fault.response is Response.WARN:
            return [Change(EventKind.WARNING, fault.message)]
        if self._damps(fault):
            return self._damp(fault)
        if fault.kind in MAY_HOLD:
            return self._freeze(fault)
        if self._state.mode not in STIFF_MODES:
            return []
        return self._stand(fault) if self._stands else self._hold(fault, is_new)

    def _damp(self, fault: Fault) -> list[Change]:
        """Enter `fault` and damp. The first cause of the damping is the one that is kept."""
        if fault.kind is FaultKind.EMERGENCY_STOP:
            self._state = self._state._replace(engaged=True)
        if self._state.mode == "fault" and not self._state.frozen:
            return []
        self._state = self._state._replace(mode="fault", cause=fault.message, frozen=False)
        return [Change(EventKind.TRIP, fault.message)]

    def _freeze(self, fault: Fault) -> list[Change]:
        """Enter `fault` with the last command left in force."""
        if self._state.mode == "fault":
            return []
        cause = f"{fault.message}; the motors hold"
        self._state = self._state._replace(mode="fault", cause=cause, frozen=True)
        return [Change(EventKind.TRIP, cause)]

    def _stand(self, fault: Fault) -> list[Change]:
        """Latch the fallback. It is reported once, unless a later fault changes the source."""
        state = self._state
        source = state.source
        if fault.response is Response.STAND_ON_OFF:
            source = "off"
        elif fault.response is Response.STAND_ON_FEEDBACK or source == "excitation":
            source = "feedback"
        if state.fallback and source == state.source:
            return []
        self._state = state._replace(source=source, fallback=True, cause=fault.message)
        return [Change(EventKind.FALLBACK, fault.message)]

    def _hold(self, fault: Fault, is_new: bool) -> list[Change]:
        """Pause the excitation of a hanging robot. A request for `active` resumes it."""
        was_active = self._state.mode == "active"
        if not (is_new or was_active):
            return []
        self._state = self._state._replace(mode="hold", cause=fault.message)
        changes = [Change(EventKind.FALLBACK, fault.message)]
        return [*changes, Change(EventKind.MODE, "hold")] if was_active else changes
