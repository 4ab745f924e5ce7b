"""`tendon-console`: the operator's keyboard and gamepad."""
