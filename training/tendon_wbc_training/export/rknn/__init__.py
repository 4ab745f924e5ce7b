"""From a model folder to its `model.rknn`, checked in rknn-toolkit2's simulator."""
