"""The interface to a real robot, and the drivers that implement it."""
