format: 1
physics: {steps_per_tick: 2, solver_tolerance: 0.005}
episode_seconds: 10.0
actor:
  layers: [256, 256, 128]
  observation:
    layout: by_term
    terms:
    - name: ref_joint_pos
      history: 1
      scale: [0.5]
      scale_first: false
    - name: ref_joint_vel
      history: 1
      scale: [0.1]
      scale_first: false
    - {name: ref_anchor_lin_vel, history: 1, scale_first: false}
    - name: ref_anchor_ang_vel
      history: 1
      scale: [0.3]
      scale_first: false
    - {name: ref_anchor_gravity, history: 1, scale_first: false}
    - name: ref_feet_height
      history: 1
      scale: [3.0]
      scale_first: false
    - {name: anchor_orientation_error, history: 1, scale_first: false}
    - name: imu_gravity
      history: 5
      scale: [3.0]
      scale_first: false
    - {name: imu_gyro, history: 5, scale_first: false}
    - name: joint_pos_from_ref
      history: 4
      scale: [3.0]
      scale_first: false
    - name: joint_vel
      history: 3
      scale: [0.2]
      scale_first: false
    - {name: last_action, history: 3, scale_first: false}
  action_clip: 5.0
  soft_limit_share: 0.95
  initial_std: 0.3
  output_gain: 0.01
critic:
  layers: [256, 128, 128]
  observation:
    layout: by_term
    terms:
    - name: ref_joint_pos
      history: 1
      scale: [0.5]
      scale_first: false
    - name: ref_joint_vel
      history: 1
      scale: [0.1]
      scale_first: false
    - {name: ref_anchor_lin_vel, history: 1, scale_first: false}
    - name: ref_feet_height
      history: 1
      scale: [3.0]
      scale_first: false
    - {name: anchor_orientation_error, history: 1, scale_first: false}
    - name: imu_gravity
      history: 1
      scale: [3.0]
      scale_first: false
    - {name: imu_gyro, history: 1, scale_first: false}
    - name: joint_pos_from_ref
      history: 1
      scale: [3.0]
      scale_first: false
    - name: joint_vel
      history: 1
      scale: [0.2]
      scale_first: false
    - {name: last_action, history: 1, scale_first: false}
  privileged: [anchor_position_error, base_lin_vel, feet_heights, feet_errors, feet_velocities, 
      com_velocity, balance_error, torso_com, conditions]
rewards:
  anchor_position: {weight: 0.5, sigma: 0.3, after_samples: 0}
  anchor_orientation: {weight: 0.5, sigma: 0.4, after_samples: 0}
  anchor_linear_velocity: {weight: 1.0, sigma: 1.0, after_samples: 0}
  link_position: {weight: 1.0, sigma: 0.17, after_samples: 0}
  link_orientation: {weight: 1.0, sigma: 0.4, after_samples: 0}
  link_linear_velocity: {weight: 1.0, sigma: 0.58, after_samples: 0}
  link_angular_velocity: {weight: 1.0, sigma: 3.141592653589793, after_samples: 0}
  feet_position: {weight: 0.8, sigma: 0.17, after_samples: 0}
  base_orientation: {weight: 0.5, sigma: 0.5, after_samples: 0}
  base_linear_velocity: {weight: 0.5, sigma: 1.0, after_samples: 0}
  base_angular_velocity: {weight: 0.5, sigma: 3.141592653589793, after_samples: 0}
  action_smoothness: {weight: -0.2, after_samples: 0}
  joint_limit: {weight: -1.0, after_samples: 0}
  self_collision: {weight: -0.5, after_samples: 0}
  joint_position: {weight: 1.5, sigma: 0.1, after_samples: 0}
  base_horizontal_velocity: {weight: 1.5, sigma: 0.2, after_samples: 0}
  feet_height: {weight: 1.0, sigma: 0.04, after_samples: 0}
  balance: {weight: 1.5, sigma: 0.15, after_samples: 0}
  foot_drag: {weight: -40.0, after_samples: 10000000}
  base_lag: {weight: -4.0, after_samples: 10000000}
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
sampling: {adaptive: true, failure_weight: 0.5, novelty_weight: 0.3, failure_cap: 2.0, 
    warm_up_seconds: 100.0, ramp_seconds: 300.0, alpha: 0.001, uniform: 0.1, kernel_size: 1, 
    kernel_decay: 0.8, groups: none}
ppo: {samples: 42000000, robots: 384, rollout: 16, epochs: 2, mini_batches: 4, learning_rate: 0.001, 
    desired_kl: 0.015, gamma: 0.98, lam: 0.9, clip: 0.2, value_coefficient: 1.0, entropy_coefficient: 
    0.003, max_gradient_norm: 1.0, clipped_value_loss: false, weight_decay: 0.01, normaliser_floor: 
    0.1, activation: swish, mirrored: true}
schedule: {first_strength: 0.3, ramp_samples: 3000000, settling_share: 0.25, last_kl_share: 0.2, 
    last_entropy_share: 0.3}
