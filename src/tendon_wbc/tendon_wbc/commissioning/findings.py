"""The result of one of `tendon doctor`'s checks."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """The name of a check, its outcome, and a sentence for the user."""

    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def pass_or_fail(check: str, cause: str | None, success_detail: str) -> Finding:
    """Return a failed finding if there is a `cause` of failure, and otherwise a passed one."""
    return Finding(check, "failed", cause) if cause else Finding(check, "ok", success_detail)
