"""The tracking task of sections 4.2, 4.4 and 4.5, over a batch of robots."""
