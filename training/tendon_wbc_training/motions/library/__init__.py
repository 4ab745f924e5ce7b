"""A motion library: the training set of screened clips, in windows, shards and splits.

A window has at most 512 frames. Windows start every 448 frames, and the last ends with its clip.
The same sources and options give the same hashes in any order and folder, on one machine with the
same package versions, except that of two copies the first is kept. A copy at another frame rate is
a new clip in the same split.
"""
