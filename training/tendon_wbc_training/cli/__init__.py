"""The program `tendon-train` and its commands."""
