"""The result of one of `tendon doctor`'s checks."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """The name of a check, its outcome, and a sentence for the user."""

    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def pass_or_fail(check: str, cause: str | None, otherwise: str) -> Finding:
    """Return a failure if there is a `cause`, and else a pass with the detail `otherwise`."""
    return Finding(check, "failed", cause) if cause else Finding(check, "ok", otherwise)
