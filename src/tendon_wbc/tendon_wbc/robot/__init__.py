"""What a robot is: its description, its kinematics and one unit's calibration."""
