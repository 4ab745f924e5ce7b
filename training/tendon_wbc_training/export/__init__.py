"""Writing model folders, from our networks and from other people's."""
