# What the robot measures. Arrays are in the order of RunInfo, in rad, rad/s and A.
float64[] joint_pos
float64[] joint_vel
float64[] motor_pos
float64[] motor_vel
float64[] motor_current
float64[] imu_quat_w  # wxyz: the orientation of the link that carries the IMU
float64[] imu_gyro_b  # in that link's frame
float64[] root_pos_w  # for scoring only; empty unless the robot is simulated and stands free
float64[] motor_celsius  # empty unless the motors report their temperature
