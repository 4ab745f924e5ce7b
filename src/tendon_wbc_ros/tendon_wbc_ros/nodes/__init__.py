"""One file a node: parameters, message conversion and one call into the library."""
