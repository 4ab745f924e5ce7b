"""The ROS 2 nodes around the library's stages."""
