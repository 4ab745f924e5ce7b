"""A batch of rigid robots, in threaded MuJoCo or in MuJoCo Warp."""
