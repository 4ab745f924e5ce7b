# Latched: the order of every array, and what the run was made with.
int64 run_id
int64 format  # the version of this package's messages
string robot
string[] joint_names
string[] motor_names
string[] link_names
string description_json  # the robot's YAML
string calibration_json  # the calibration in use
string origin_json       # simulation or hardware, and which unit
string settings_json
string sha256_json       # of the MJCF, plant, policy, mapper and clips
string[] sources         # the sources whose motor commands the stages publish
