"""The stages of one tick, each a plain class from typed values to typed values."""
