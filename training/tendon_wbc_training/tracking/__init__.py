"""The reference-residual policy: its task, its physics, and its training."""
