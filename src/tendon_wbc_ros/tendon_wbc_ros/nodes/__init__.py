"""One module for each node, and their base classes, parameters and process."""
