"""From settings to a run: typed configs, one builder for each stage, and the plain loop."""
