"""The parts of `tendon` commands that talk to a running graph."""
