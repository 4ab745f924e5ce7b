format: 1
physics: {steps_per_tick: 2, solver_tolerance: 0.005}
compile: true
episode_seconds: 5.0
actor:
  layers: [384, 256, 128]
  observation:
    layout: by_term
    terms:
    - name: ref_joint_pos
      history: 1
      scale: [0.5]
      scale_first: false
    - name: ref_joint_vel
      history: 2
      scale: [0.1]
      scale_first: false
    - {name: ref_anchor_lin_vel, history: 3, scale_first: false}
    - name: ref_anchor_ang_vel
      history: 2
      scale: [0.3]
      scale_first: false
    - {name: ref_anchor_gravity, history: 1, scale_first: false}
    - name: ref_feet_height
      history: 1
      scale: [3.0]
      scale_first: false
    - name: ref_feet_lift
      history: 1
      scale: [10.0]
      scale_first: false
    - {name: ref_feet_lin_vel, history: 2, scale_first: false}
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
  overtravel: 0.4
  initial_std: 0.15
  output_gain: 0.01
critic:
  layers: [192, 128]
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
    - name: ref_feet_lift
      history: 1
      scale: [10.0]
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
  privileged: [base_lin_vel, link_errors, feet_velocities, com_velocity, torso_com, 
      friction_and_delay, ref_preview]
rewards:
  alive: {weight: 4.0, after_samples: 0}
  anchor_orientation: {weight: 0.7, sigma: 0.35, after_samples: 0}
  anchor_height: {weight: 0.6, sigma: 0.1, after_samples: 0}
  link_position: {weight: 1.0, sigma: 0.15, after_samples: 0}
  link_orientation: {weight: 0.7, sigma: 0.43, after_samples: 0}
  link_linear_velocity: {weight: 0.8, sigma: 0.7, after_samples: 0}
  feet_position: {weight: 0.8, sigma: 0.17, after_samples: 0}
  feet_height: {weight: 0.8, sigma: 0.05, after_samples: 0}
  feet_velocity: {weight: 0.6, sigma: 0.35, after_samples: 0}
  base_horizontal_velocity: {weight: 1.2, sigma: 0.35, after_samples: 0}
  joint_position: {weight: 1.5, sigma: 0.1, after_samples: 0}
  joint_error: {weight: -20.0, after_samples: 0}
  action_size: {weight: -0.002, after_samples: 0}
  action_smoothness: {weight: -0.2, after_samples: 0}
  joint_limit_excess: {weight: -2.0, after_samples: 0}
  near_failure: {weight: -20.0, after_samples: 0}
reward_kernel: cauchy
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
  joint_pos_noise: 0.015
  joint_vel_noise: 1.5
  delay_ticks: 2
  gains: 0.3
  mapping_residual: 0.05
sampling: {adaptive: true, failure_weight: 0.7, novelty_weight: 0.1, failure_cap: 10.0, 
    warm_up_seconds: 10.0, ramp_seconds: 20.0, alpha: 0.3, lead_seconds: 1.0, uniform: 0.1, 
    kernel_size: 1, kernel_decay: 0.8, groups: none}
augmentation:
  retimed_share: 0.6
  speed: [0.85, 1.25]
  streamed_share: 0.1
  joins: 500
world_model: {samples: 24000000, robots: 384, rollout: 2, normaliser_floor: 0.1, activation: swish, 
    mirrored: true, replay_ticks: 1000, start_ticks: 100, model_width: 320, model_layers: 3, 
    model_batch: 384, model_window: 4, model_updates: 2, model_warm_up: 300, model_learning_rate: 
    0.0015, batch: 192, horizon: 24, before_failure_share: 0.15, gamma: 0.98, lam: 0.95, 
    learning_rate: 0.0008, critic_learning_rate: 0.001, averaging: 0.98}
schedule: {first_strength: 1.0, ramp_samples: 1, settling_share: 0.9, last_kl_share: 1.0, 
    last_entropy_share: 1.0, last_rate_share: 0.05}
