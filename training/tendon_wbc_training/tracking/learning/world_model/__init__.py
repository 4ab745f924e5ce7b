"""A learner that back-propagates the reward through a learned model of the robot's dynamics."""
