"""The topics of the graph and the bytes that they carry. It needs no ROS."""
