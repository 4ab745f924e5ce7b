# For `tendon serve droidup`. For a robot, copy this and give its address.
format: 1
host: 127.0.0.1
joint_unit: degrees
