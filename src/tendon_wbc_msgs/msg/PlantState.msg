# Begins a tick. Every answer repeats its run_id and tick.

# The values of `mode`, here and in other messages.
string MODE_LIMP="limp"
string MODE_HOLD="hold"
string MODE_ACTIVE="active"
string MODE_FAULT="fault"

# The values of `source`, here and in other messages.
string SOURCE_OFF="off"
string SOURCE_ON="on"
string SOURCE_FEEDBACK="feedback"
string SOURCE_EXCITATION="excitation"

# A probe comes before the run. Answer it like any other tick.
int64 PROBE_TICK=-1

std_msgs/Header header  # when the sensors were read, in ROS time; simulated time in lockstep
int64 run_id
int64 tick
int64 stamp_ns          # the same moment on the bridge's monotonic clock; simulated time in lockstep
string mode
string source           # whose motor commands the bridge obeys
bool fallback           # after a fault, the robot must stand and play nothing until a mapping is chosen
Sensors sensors
float64[] last_command  # the motor positions that were applied in the tick before
