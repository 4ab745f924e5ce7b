"""What the bridge drives: the driver interface and the simulated robot."""
