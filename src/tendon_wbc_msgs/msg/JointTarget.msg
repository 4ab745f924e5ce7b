# The policy asks each joint for the torque kp * (position - its angle) - kd * its speed.
PlantState state
float64[] position  # NaN when the policy has no answer
float64[] kp
float64[] kd
int64 sender  # a number that its publisher drew once, so that a second one can be ignored
