"""The simulated robot, its transmissions and disturbances, and stand-ins for real hardware."""
