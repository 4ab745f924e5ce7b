# One frame of a reference motion. Links are flat, link after link, in the order of RunInfo.
float64[] joint_pos
float64[] joint_vel
float64[] link_pos_w
float64[] link_quat_w  # wxyz
float64[] link_lin_vel_w
float64[] link_ang_vel_w
