"""What a robot is: its description, its kinematics and its calibration."""
