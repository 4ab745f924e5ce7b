# Begins a tick. Every answer repeats its run_id and tick.
int64 run_id
int64 tick              # -1 is a probe before the run: answer it like any other
int64 stamp_ns          # on the bridge's monotonic clock; simulated time in lockstep
string mode             # limp, hold, active or fault
string source           # off, on, feedback or excitation
bool fallback           # a graded response has latched: stand, and play nothing
Sensors sensors
float64[] last_command  # the motor positions that were applied in the tick before
