"""Drafts a robot's description from its MJCF or URDF, for `tendon robot init`."""
