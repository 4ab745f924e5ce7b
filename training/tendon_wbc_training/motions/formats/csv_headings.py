"""Works out from a CSV's headings which columns are the root's pose, the time and the joints.

The header may be in a `#` comment, and its columns in any order: `x` or `root_pos_x`, `qw` or
`w_quat`, and the joints' names. A `time` in seconds states the frame rate.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tendon_wbc.errors import InputError

# These are parts of regular expressions, for headings that `_letters_and_digits` has simplified.
_BODY = r"(?:root|base|pelvis|body|world|global|floating|free|link|joint|pose)*"
_POSITION = r"(?:position|pos|p|translation|transl|trans|t|location|loc)"
_QUATERNION = r"(?:quaternion|quat|q|rotation|rot|r|orientation|orient|ori)+"
_FRAME = r"(?:world|w)?"
_TIME = re.compile(r"(?:t|time|timestamp|stamp)(?:s|sec|seconds)?")
_ROW_NUMBER = re.compile(r"|(?:frames?|index|idx|step|row)(?:id|idx|index|number|no)?|unnamed\d*")


@dataclass(frozen=True)
class CsvLayout:
    """The indices of a CSV's columns."""

    position: list[int]
    """Those of the root's x, y and z."""
    quaternion: list[int]
    """Those of the root's x, y, z and w, or the file's four if they are only numbered."""
    order_is_named: bool
    joints: list[int]
    time: int | None = None


def names_columns(header: list[str]) -> bool:
    """Return whether a header says more than a numbering such as `qpos_0`, `qpos_1` does."""
    stems = {_letters_and_digits(heading).rstrip("0123456789") for heading in header}
    return len(stems - {"", "unnamed"}) > 1


def layout_of(header: list[str], path: Path) -> CsvLayout:
    """Return a header's layout. A column that is no root pose, time or row number is a joint."""
    names = [_letters_and_digits(heading) for heading in header]
    position = _columns_by_axis(names, f"{_POSITION}?", "xyz") or _columns_by_number(
        names, _POSITION, 3
    )
    # Beside `qx`, `qy` and `qz`, a plain `w` can only be the quaternion's.
    lettered = _columns_by_axis([re.sub("^w$", "qw", name) for name in names], _QUATERNION, "xyzw")
    quaternion = lettered or _columns_by_number(names, _QUATERNION, 4)
    if not position or not quaternion:
        wanted = "quaternion, such as qx, qy, qz, qw" if position else "position, such as x, y, z"
        hint = ". A fixed base's trajectory needs no import: give it to `tendon run --motion`"
        raise InputError(
            f"{path}: its headings begin with {', '.join(header[:8])}, and do not name the root's "
            f"{wanted}; rename them, or remove the header to have the columns read in order"
            + ("" if position or quaternion else hint)
        )
    times = [column for column, name in enumerate(names) if _TIME.fullmatch(name)]
    row_numbers = [column for column, name in enumerate(names) if _ROW_NUMBER.fullmatch(name)]
    others = {*position, *quaternion, *times, *row_numbers}
    joints = [column for column in range(len(names)) if column not in others]
    return CsvLayout(position, quaternion, bool(lettered), joints, times[0] if times else None)


def _letters_and_digits(heading: str) -> str:
    """Return a heading in lower case, without punctuation or a unit in brackets."""
    return re.sub(r"[(\[]\D*[)\]]|[\W_]", "", heading.lower())


def _columns_by_axis(names: list[str], quantity: str, axes: str) -> list[int]:
    """Return the one column of each axis, named before or after its quantity, or else nothing."""
    columns = []
    for axis in axes:
        pattern = re.compile(f"{_BODY}(?:{quantity}{_FRAME}{axis}|{axis}{quantity})")
        matches = [column for column, name in enumerate(names) if pattern.fullmatch(name)]
        if len(matches) != 1:
            return []
        columns += matches
    return columns


def _columns_by_number(names: list[str], quantity: str, count: int) -> list[int]:
    """Return the columns of a quantity that has exactly `count` numbered ones, or else nothing."""
    groups: dict[str, dict[int, int]] = defaultdict(dict)
    for column, name in enumerate(names):
        if match := re.fullmatch(rf"({_BODY}{quantity}{_FRAME})(\d+)", name):
            groups[match[1]][int(match[2])] = column
    for group in groups.values():
        if len(group) == count:
            return [group[number] for number in sorted(group)]
    return []
