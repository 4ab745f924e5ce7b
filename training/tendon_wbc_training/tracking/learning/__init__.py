"""PPO on the task (section 4.6), and what a run leaves behind."""
