"""Training and checking the mapper of equation 18, through the identified forward model."""
