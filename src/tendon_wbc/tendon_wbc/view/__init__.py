"""`tendon view`: clips, recorded runs and running graphs, in the browser or as a film."""
