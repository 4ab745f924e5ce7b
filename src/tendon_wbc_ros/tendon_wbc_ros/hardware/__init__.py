"""The driver `topics`, for a lab's own hardware node, and its simulated stand-in."""
