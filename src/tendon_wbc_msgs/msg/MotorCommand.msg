# One source's proposal. The bridge drops it unless run_id and tick are the present ones.
int64 run_id
int64 tick
Servo servo
