"""What operators and the usual ROS tools see: services, the action and the standard topics."""
