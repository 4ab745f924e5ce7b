"""Assembles a controller from settings, and runs it in a plain loop."""
