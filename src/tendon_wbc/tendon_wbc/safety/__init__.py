"""The motor bridge and all that guards the motors: the supervisor, its monitors and the limits."""
