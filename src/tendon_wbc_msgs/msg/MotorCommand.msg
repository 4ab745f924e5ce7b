# One source's proposal. The bridge drops it unless run_id and tick are the present ones.
int64 run_id
int64 tick
Servo servo
int64 sender  # a number that its publisher drew once, so that a second one can be ignored
