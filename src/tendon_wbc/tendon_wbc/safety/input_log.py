"""The bridge's inputs in the form that a bag records, and back again for a replay."""

from typing import cast, get_args

from tendon_wbc.safety.faults import Fault, FaultKind
from tendon_wbc.safety.supervisor import Reset, SetMapping, SetMode, ShutDown
from tendon_wbc.signals import BridgeInput, InputKind, Source

Request = SetMode | SetMapping | Reset | ShutDown | Fault
"""A request that is submitted to the bridge. A `Fault` here is an operator's emergency stop."""

READING, TARGET = BridgeInput(InputKind.READING), BridgeInput(InputKind.TARGET)
COMMANDS = {source: BridgeInput(InputKind.COMMAND, source) for source in get_args(Source)}


def logged_fault(fault: Fault, kind: InputKind = InputKind.FAULT) -> BridgeInput:
    return BridgeInput(kind, fault.kind.value, fault.message)


def logged_request(request: Request) -> BridgeInput:
    match request:
        case SetMode(mode):
            return BridgeInput(InputKind.SET_MODE, mode)
        case SetMapping(source):
            return BridgeInput(InputKind.SET_MAPPING, source)
        case Reset():
            return BridgeInput(InputKind.RESET)
        case ShutDown():
            return BridgeInput(InputKind.SHUTDOWN)
        case Fault():
            return logged_fault(request, InputKind.STOP)


def fault_of(entry: BridgeInput) -> Fault:
    """Return the fault that an entry records. Raise ValueError if there is no such kind."""
    try:
        kind = FaultKind(entry.value.lower())
    except ValueError:
        raise ValueError(f"there is no fault of the kind {entry.value!r}") from None
    return Fault(kind, entry.message)


def request_of(entry: BridgeInput) -> Request:
    """Return the request that an entry records. Raise ValueError if it records none."""
    match entry.kind:
        case InputKind.SET_MODE:
            return SetMode(entry.value)
        case InputKind.SET_MAPPING if entry.value in get_args(Source):
            return SetMapping(cast(Source, entry.value))
        case InputKind.RESET:
            return Reset()
        case InputKind.SHUTDOWN:
            return ShutDown()
        case InputKind.STOP:
            return fault_of(entry)
    raise ValueError(f"there is no request {entry.kind} {entry.value!r}")
