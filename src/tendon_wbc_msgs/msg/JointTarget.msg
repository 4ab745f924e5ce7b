# The policy asks each joint for the torque kp * (position - its angle) - kd * its speed.
PlantState state
float64[] position  # NaN when the policy has no answer
float64[] kp
float64[] kd
