"""Reads a bag tick by tick, to replay or to export it. Nothing here imports a driver."""
