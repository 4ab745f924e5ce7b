"""Everything that makes clips, calibrations and models. Nothing here runs on the robot."""
