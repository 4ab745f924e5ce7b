"""From any body's motion to our robot's."""
