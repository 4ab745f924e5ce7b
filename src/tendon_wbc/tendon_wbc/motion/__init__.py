"""Reference motions: clips, their placement in the world, and the transitions between them."""
