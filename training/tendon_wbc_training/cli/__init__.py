"""The `tendon-train` command."""
