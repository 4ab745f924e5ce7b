"""The engagement state machine, with no I/O: `limp ⇄ hold ⇄ active`, and `fault` from anywhere."""

from collections.abc import Callable

from tendon_wbc.errors import RefusedError
from tendon_wbc.signals import Mode, Source

Veto = Callable[[Mode, Mode, Source], str | None]
"""From the mode, the mode asked for and its source, the reason to refuse."""
NEXT_MODES: dict[Mode, tuple[Mode, ...]] = {
    "limp": ("limp", "hold"),
    "hold": ("limp", "hold", "active"),
    "active": ("hold", "active"),
    "fault": (),
}


class Supervisor:
    """Faults and the fallback latch: nothing but an explicit request leaves them."""

    def __init__(self, mode: Mode, source: Source, veto: Veto = lambda *_: None) -> None:
        self._veto = veto
        self.mode = mode
        self.source = source
        self.engaged = mode != "limp"
        """Until someone asks for a mode or a stop, the motors are left as they were found."""
        self.fallback = False
        """A graded response has latched: the robot stands until a mapping is chosen again."""
        self.concern: str | None = None
        """What is wrong with the robot at this tick, short of a trip. It keeps the latch shut."""
        self.cause = ""
        self.changes: list[tuple[str, str]] = []

    def request(self, mode: str) -> None:
        if self.mode == "fault":
            raise RefusedError(f"in fault ({self.cause}); reset first")
        for allowed in NEXT_MODES[self.mode]:
            if mode == allowed:
                self._require_allowed(allowed, self.source)
                if allowed == "active":
                    self._require_no_concern()
                self._enter(allowed)
                self.cause = self.cause if self.fallback else ""
                self.engaged = True
                return
        choices = ", ".join(NEXT_MODES[self.mode])
        raise RefusedError(f"cannot go from {self.mode} to {mode!r}; choose one of: {choices}")

    def require_switchable(self, source: Source) -> None:
        self._require_no_concern()
        self._require_allowed(self.mode, source)

    def switch(self, source: Source) -> None:
        self.require_switchable(source)
        if source != self.source or self.fallback:
            self.source, self.fallback = source, False
            self.cause = self.cause if self.mode == "fault" else ""
            self.changes.append(("switch", source))

    def fall_back(self, cause: str, source: Source) -> None:
        """Said once, unless it changes the source."""
        if source != self.source or not self.fallback:
            self.source, self.fallback, self.cause = source, True, cause
            self.changes.append(("fallback", cause))

    def hold_back(self, cause: str, is_new: bool) -> None:
        """The graded response of a robot that hangs. Asking for `active` again goes on."""
        if is_new or self.mode == "active":
            self.cause = cause
            self.changes.append(("fallback", cause))
            self._enter("hold")

    def trip(self, cause: str) -> None:
        """The first cause is the one that is kept."""
        if self.mode != "fault":
            self.mode, self.cause = "fault", cause
            self.changes.append(("trip", cause))

    def stop(self) -> None:
        self.engaged = True
        self.trip("emergency stop")

    def shut_down(self) -> None:
        self.mode = "fault"
        self.changes.append(("shutdown", "damping"))

    def reset(self) -> None:
        if self.mode != "fault":
            raise RefusedError(f"nothing to reset: the mode is {self.mode}")
        self.changes.append(("reset", self.cause))
        self.mode, self.cause = "limp", ""

    def _require_no_concern(self) -> None:
        if self.concern:
            raise RefusedError(f"not while this lasts: {self.concern}")

    def _require_allowed(self, mode: Mode, source: Source) -> None:
        if cause := self._veto(self.mode, mode, source):
            raise RefusedError(cause)

    def _enter(self, mode: Mode) -> None:
        if mode != self.mode:
            self.mode = mode
            self.changes.append(("mode", mode))
