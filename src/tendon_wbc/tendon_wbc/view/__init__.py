"""`tendon view`: clips and recorded runs, in the browser or as a film."""
