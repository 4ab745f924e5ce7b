# What the bridge gave the driver, after limits and blending, and the inputs that it was decided from.
int64 run_id
int64 tick
string mode           # one of PlantState's MODE_ constants
string source         # one of PlantState's SOURCE_ constants
bool late             # the source had not answered, so the last command was repeated
Servo servo
BridgeInput[] inputs  # all that reached the bridge since the last command, in order
Sensors raw_sensors   # the reading, if plant_state has a frozen encoder's value replaced; else empty
