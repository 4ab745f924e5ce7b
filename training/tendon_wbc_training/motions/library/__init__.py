"""A motion library: the training set of screened clips, in windows, shards and splits."""
