"""Whole-body control of cable-driven humanoids: the library, without ROS or torch."""
