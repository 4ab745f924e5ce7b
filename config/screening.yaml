# What a clip must meet to enter a library.
format: 1
root_height: [0.3, 1.6]   # × the robot's standing height of the root
joint_acceleration: 600   # rad/s², by finite differences at 50 Hz
joint_limit_margin: 0.02  # rad that a joint may pass its limits by
limb_error_deg: 45        # a retargeted limb's direction from the source's, averaged over any second
self_penetration_mm: 5    # of a retargeted clip
