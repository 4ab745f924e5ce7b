"""The training set: screened clips, in windows, shards and splits."""
