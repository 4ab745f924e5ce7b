"""Checks the arguments of a launch, and works out which nodes it starts."""
