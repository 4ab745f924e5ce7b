"""Retargeting: from the motion of a human or of another robot to our robot's.

`body` brings the source into a standard form, `targets` turns it into targets that obey physics,
and `ik` solves for the joint angles. Left comes before right on every axis of sides.
"""
