"""Reference motions: the clip format, alignment and blending."""
