"""Writes, reads and repairs rosbag2 recordings, without ROS."""
