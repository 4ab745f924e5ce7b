"""Our own clips."""
