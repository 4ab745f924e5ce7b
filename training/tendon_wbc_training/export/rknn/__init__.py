"""From a model folder to its `model.rknn`, checked in rknn-toolkit2's simulator.

A network must consist of affine operations with ELU, ReLU, SiLU or tanh between them. That covers
the policies and mappers that `tendon-train` trains, and imported MLPs.

`model.rknn` is written only if every joint target or motor command is within 0.005 rad of ONNX
Runtime's. Otherwise the command names the kind of input that missed, and exits with 2. The
comparison keeps a policy's action clip, but leaves out the joint and motor limits, which could only
hide a difference. The kinds of input are:

- `recorded`: two randomised runs of up to 12 s, on the plants `rigid` and `tendon`.
- `falls`: three runs with pushes of up to 5 m/s, and the 1.5 s after each ends.
- `saturated`: what the real stages compute when a tenth, half or all of the readings stick at
  `inputs.SENSOR_LIMITS`, for each kind of sensor alone and for all together.
- `large`: noise with spikes up to the model's reach, in 1 % to all of its inputs.
- `check_vector`: the folder's `check_input`.

The NPU computes in fp16, which is too coarse once sensors saturate, so `graph` carries values and
weights as pairs of fp16 numbers. That takes four to five times the weights of a plain conversion.
The mapper's small shared layers are also written out as full matrices, so its file is far larger
than its ONNX.

Pairs add digits but no range, and fp16 ends at 65,504. A model's reach is the largest power of two
at which the `large` inputs keep every sum under a quarter of that. When an input lies beyond it,
the back end runs that tick on ONNX Runtime. The reported errors are the simulator's, with no such
help. On the board, loading repeats the comparison on the check vectors and 16 `large` inputs.

`model.rknn` is no part of a model's hash, so earlier bags and trials still match a converted model.

The toolkit needs older libraries than ours, so it gets an environment of 440 MB in the user's cache
folder (`XDG_CACHE_HOME`, if set). It needs Linux, and Python 3.11 or 3.12. Converting has only been
tried on x86_64 with Python 3.11. The simulator runs the toolkit's optimised graph, and not the
exported file, so the tests show only that the shipped files are what that build exports. The back
end's calls to rknn-toolkit-lite2 follow the Python source of its 2.5.0 wheel.
"""
