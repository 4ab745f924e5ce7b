"""The `tendon` command, and the parts that the other commands share with it."""
