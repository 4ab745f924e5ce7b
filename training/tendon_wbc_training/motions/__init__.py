"""Making reference clips."""
