"""A robot's first connection, and checks of an installation."""
