"""Repeated trials that compare mappings, in simulation or on hardware."""
