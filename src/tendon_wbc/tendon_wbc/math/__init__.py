"""Formulas that the robot runs on numpy arrays, and that training runs on torch tensors."""
