"""Feeds a bag through the stages again, and compares. Nothing here imports a driver."""
