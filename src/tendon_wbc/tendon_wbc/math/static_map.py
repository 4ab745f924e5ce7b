"""The static map from joints to motors (equation 20), with feedback of the cables' deflection.

    deflection = p − (C q + b)
    p_cmd      = clip(C q_des + b + clip(gain × deflection, ±bound), p_min, p_max)

Positions are in rad, as (joints,) or (batch, joints). `xp` is the arrays' module: numpy on the
robot, and torch in training. Since a position is a row, C is passed transposed, as `matrix_t`.
"""

from typing import Any

import numpy as np

Limits = tuple[Any, Any]
"""The lowest and the highest value for each motor."""


def motor_pos(xp: Any, matrix_t: Any, offset: Any, joint_pos: Any) -> Any:
    """Return C q + b: where the motors would be if the cables were rigid."""
    # For one robot, numpy's `dot` is quicker than `@`.
    position = joint_pos.dot(matrix_t) if xp is np else joint_pos @ matrix_t
    position += offset
    return position


def deflection(xp: Any, matrix_t: Any, offset: Any, joint_pos: Any, measured_motor_pos: Any) -> Any:
    """Return p − (C q + b): how far the motors are ahead of their joints."""
    return measured_motor_pos - motor_pos(xp, matrix_t, offset, joint_pos)


def command(
    xp: Any,
    matrix_t: Any,
    offset: Any,
    target: Any,
    joint_pos: Any,
    measured_motor_pos: Any,
    *,
    gain: Any,
    feedback_limits: Limits | None,
    motor_limits: Limits | None,
) -> Any:
    """Return p_cmd for the joint target q_des. Limits that are None are not applied.

    The gain is one number, or one for each motor. With None this is Mapping OFF, which does not
    read the measured positions.
    """
    position = motor_pos(xp, matrix_t, offset, target)
    if gain is not None:
        feedback = gain * deflection(xp, matrix_t, offset, joint_pos, measured_motor_pos)
        if feedback_limits is not None:
            feedback = xp.minimum(xp.maximum(feedback, feedback_limits[0]), feedback_limits[1])
        position += feedback
    if motor_limits is not None:
        position = xp.minimum(xp.maximum(position, motor_limits[0]), motor_limits[1])
    return position
