"""Judges how well a robot tracks its reference: completion, errors and falls."""
