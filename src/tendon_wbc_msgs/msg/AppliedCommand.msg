# What the bridge gave the driver, after limits and blending.
int64 run_id
int64 tick
string mode
string source
bool late  # the source had not answered, so the last command was repeated
Servo servo
