# Each motor pulls with kp * (position - its angle) - kd * its speed.
float64[] position  # rad
float64[] kp        # N m / rad
float64[] kd        # N m s / rad
