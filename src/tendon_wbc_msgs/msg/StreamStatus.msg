# The state of the live reference, five times a second and at once when it changes.
int64 run_id
int64 tick
bool following
float64 age_s   # how much older the newest frame is than one that came without delay; NaN if none
string problem  # why the stream cannot be followed; empty if it is sound
