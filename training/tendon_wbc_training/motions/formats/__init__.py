"""Readers of the motion file formats that can be imported."""
