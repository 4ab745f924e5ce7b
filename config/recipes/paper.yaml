# The paper's Tables 1 to 3, equations 14 and 15, and section 4.5. It needs GPUs.
# Where the paper gives no value, a comment says so. Where it leaves room, we read it as follows:
# - Table 2's "reference input" perturbs the robot's start, which is then lifted out of the floor.
# - The noise of projected gravity is an error of the IMU's attitude.
# - Link and feet positions and link orientations are compared with the reference once it is aligned
#   to the robot's horizontal position and heading. All else is compared in the world.
# - Table 1's two counts are joints beyond the soft limits, and contacts of the robot with itself.
format: 1
physics: {steps_per_tick: 4}
compile: true
episode_seconds: 10  # not given

actor:
  layers: [1024, 1024, 512, 256]
  initial_std: 1.0
  action_clip: 5  # not given
  soft_limit_share: 0.95  # not given
  observation: &equation_14
    terms:
      - {name: ref_joint_pos, history: 5}
      - {name: ref_joint_vel, history: 5}
      - {name: ref_anchor_lin_vel, history: 5}
      - {name: ref_anchor_ang_vel, history: 5}
      - {name: ref_anchor_gravity, history: 5}
      - {name: ref_feet_height, history: 5}
      - {name: imu_gravity, history: 5}
      - {name: imu_gyro, history: 5}
      - {name: joint_pos_from_default, history: 5}
      - {name: joint_vel, history: 5}
      - {name: last_action, history: 5}

critic:
  layers: [1024, 1024, 512, 256]
  observation: *equation_14
  privileged: [anchor_position_error, anchor_rotation_error, link_positions, link_orientations,
               base_lin_vel, ref_anchor_height, ref_link_positions, ref_link_orientations]

rewards:
  anchor_position: {weight: 0.5, sigma: 0.3}
  anchor_orientation: {weight: 0.5, sigma: 0.4}
  anchor_linear_velocity: {weight: 1.0, sigma: 1.0}
  link_position: {weight: 1.0, sigma: 0.3}
  link_orientation: {weight: 1.0, sigma: 0.4}
  link_linear_velocity: {weight: 1.0, sigma: 1.0}
  link_angular_velocity: {weight: 1.0, sigma: 3.141592653589793}
  feet_position: {weight: 0.8, sigma: 0.5}
  base_orientation: {weight: 0.5, sigma: 0.5}
  base_linear_velocity: {weight: 0.5, sigma: 1.0}
  base_angular_velocity: {weight: 0.5, sigma: 3.141592653589793}
  action_smoothness: {weight: -0.3}
  joint_limit: {weight: -10}
  self_collision: {weight: -10}

# From here on, these are also the values of whatever another recipe leaves out.
randomisation:
  root_position: [0.05, 0.05, 0.01]
  root_orientation: [0.1, 0.1, 0.2]
  joint_offset: 0.1
  torso_com: [0.025, 0.05, 0.05]
  encoder_bias: 0.01
  friction: [0.3, 1.2]
  push: 0.5
  gravity_noise: 0.05
  gyro_noise: 0.2
  joint_pos_noise: 0.01
  joint_vel_noise: 0.5
  delay_ticks: 2
  gains: 0.2
  mapping_residual: 0.05

sampling:
  adaptive: true
  failure_weight: 0.5
  novelty_weight: 0.3
  failure_cap: 2.0
  warm_up_seconds: 100
  ramp_seconds: 300
  alpha: 0.1  # for each episode of a motion; the paper's 0.001 is for each tick
  lead_seconds: 1.0  # not in the paper
  uniform: 0.1
  kernel_size: 1
  kernel_decay: 0.8
  groups: none

ppo:
  samples: 58982400000  # 300,000 iterations
  robots: 8192
  rollout: 24
  epochs: 5
  mini_batches: 4
  learning_rate: 0.001
  desired_kl: 0.01
  gamma: 0.99
  lam: 0.95
  clip: 0.2
  value_coefficient: 1.0
  entropy_coefficient: 0.005
  max_gradient_norm: 1.0
  activation: elu
