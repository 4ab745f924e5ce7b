"""The motor trajectories of equation 21, for a robot that hangs and for one that stands."""
