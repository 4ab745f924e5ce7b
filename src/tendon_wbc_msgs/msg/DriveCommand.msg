# For a lab's own hardware node, at 50 Hz. Each motor pulls with kp * (position - its angle) - kd * its speed.
# With kp and kd at zero it is limp. If these stop coming, damp the motors.
string[] name       # of each motor
float64[] position  # rad, with the signs and zeros of the motors' own JointState
float64[] kp        # N m / rad
float64[] kd        # N m s / rad
