"""Readers of the motion files that people have."""
