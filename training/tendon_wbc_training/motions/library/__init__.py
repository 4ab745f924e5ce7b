"""A motion library: the training set of screened clips, in windows, shards and splits.

A window has at most 512 frames. Windows start every 448 frames, and the last ends with its clip.
The same sources and options give the same hashes in any order and folder, on one machine with the
same package versions, except that of two copies the first is kept. A copy at another frame rate is
a new clip in the same split.

Its folder holds:

    manifest.json         the `rules`, the `shards` with their hashes, an overall `sha256`, and a
                          record of each of the `clips`; manifest.py has every key
    clips/GROUP/NAME.npz  every clip, accepted or not
    shards/*.npy          the accepted frames as float32, about 65,000 in each file; a row is one
                          frame, with the fields of the message `Frame` flat and in its order
    windows.npz           names, groups, shard files, and each window's `clip`, `group`, `split`,
                          `shard`, `start` and `frames`
    journal.jsonl         exists only while a command is adding clips, or after one was stopped
"""
