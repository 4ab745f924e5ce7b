"""Model folders and the back end that runs them."""
