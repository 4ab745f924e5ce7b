# For `tendon serve droidup`. For a robot, copy this and give its address.
format: 1
host: 127.0.0.1
joint_unit: degrees  # or radians: the unit of `abs_encoder`, the joints' angles
# The optional keys, with their defaults:
# leg_port: 50051
# arm_port: 50052
# deadline_ms: 8     # of every call
# names: {}          # maps the robot's own joint names to those of its YAML
