# For a lab's own hardware node, at 50 Hz. Each motor pulls with kp * (position - its angle) - kd * its speed.
# With kp and kd at zero it is limp. If these stop coming, damp the motors.
string[] name       # of each motor
float64[] position  # rad, with the signs and zeros of the motors' own JointState
float64[] kp        # N m / rad
float64[] kd        # N m s / rad
# Drop a stiff command that is old or out of order. Obey every one whose kp is all zero: the watchdog
# sends those as a second publisher, with a sequence of its own.
builtin_interfaces/Time stamp  # when it was sent, on the sender's system clock
uint64 sequence                # counts a publisher's commands, from 1
