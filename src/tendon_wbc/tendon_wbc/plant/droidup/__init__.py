"""The gRPC services of the DroidUp X3."""
