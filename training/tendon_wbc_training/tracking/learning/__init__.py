"""The two learners, PPO (section 4.6) and the world model, and what a run leaves behind."""
