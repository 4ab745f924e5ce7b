# The world-model learner, sized for two cores. It trains the shipped X3 policy.
# cpu-ppo.yaml gives the reasons for the physics step, the networks and the actor's observation.
# training/tendon_wbc_training/tracking/recipe.py defines every setting.
format: 1
physics: {steps_per_tick: 2, solver_tolerance: 0.005}
compile: true  # false turns torch.compile off
episode_seconds: 5

actor:
  layers: [384, 256, 128]
  action_clip: 5
  # Targets may pass the soft limits by this, in rad, or a servo would have no torque near the end
  # of its range. The reward joint_limit_excess keeps the joint itself inside.
  overtravel: 0.4
  initial_std: 0.15
  output_gain: 0.01
  observation:
    # The reference's feet tell the actor when a foot is down, and its last velocities tell how it
    # accelerates, with no look-ahead.
    terms:
      - {name: ref_joint_pos, scale: [0.5]}
      - {name: ref_joint_vel, history: 2, scale: [0.1]}
      - {name: ref_anchor_lin_vel, history: 3}
      - {name: ref_anchor_ang_vel, history: 2, scale: [0.3]}
      - {name: ref_anchor_gravity}
      - {name: ref_feet_height, scale: [3]}
      - {name: ref_feet_lift, scale: [10]}
      - {name: ref_feet_lin_vel, history: 2}
      - {name: anchor_orientation_error}
      - {name: imu_gravity, history: 5, scale: [3]}
      - {name: imu_gyro, history: 5}
      - {name: joint_pos_from_ref, history: 4, scale: [3]}
      - {name: joint_vel, history: 3, scale: [0.2]}
      - {name: last_action, history: 3}

critic:
  layers: [192, 128]
  observation:
    terms:
      - {name: ref_joint_pos, scale: [0.5]}
      - {name: ref_joint_vel, scale: [0.1]}
      - {name: ref_anchor_lin_vel}
      - {name: ref_feet_lift, scale: [10]}
      - {name: anchor_orientation_error}
      - {name: imu_gravity, scale: [3]}
      - {name: imu_gyro}
      - {name: joint_pos_from_ref, scale: [3]}
      - {name: joint_vel, scale: [0.2]}
  # ref_preview is here because a state's value depends on what the reference does next.
  privileged: [base_lin_vel, link_errors, feet_velocities, com_velocity, torso_com,
               friction_and_delay, ref_preview]

# 1 / (1 + e²/σ²) keeps a slope far from the reference, where the paper's Gaussian has none.
reward_kernel: cauchy
rewards:
  # This keeps the reward positive, so that failing never pays.
  alive: {weight: 4.0}
  anchor_orientation: {weight: 0.7, sigma: 0.35}
  anchor_height: {weight: 0.6, sigma: 0.1}
  link_position: {weight: 1.0, sigma: 0.15}
  link_orientation: {weight: 0.7, sigma: 0.43}
  link_linear_velocity: {weight: 0.8, sigma: 0.7}
  feet_position: {weight: 0.8, sigma: 0.17}
  feet_height: {weight: 0.8, sigma: 0.05}
  # With less of this and of action_smoothness, the policy balances on one leg by hopping, and
  # shakes on cables.
  feet_velocity: {weight: 0.6, sigma: 0.35}
  base_horizontal_velocity: {weight: 1.2, sigma: 0.35}
  joint_position: {weight: 1.5, sigma: 0.1}
  # Without this constant slope, joints that hardly affect balance drift away.
  joint_error: {weight: -20.0}
  action_size: {weight: -0.002}
  action_smoothness: {weight: -0.2}
  joint_limit_excess: {weight: -2.0}
  # This gives a slope well before a height threshold, which high kicks need.
  near_failure: {weight: -20.0}

# Wider than Table 2 where cables are: they ring in the joint encoders, and soften the servos.
randomisation: {joint_pos_noise: 0.015, joint_vel_noise: 1.5, gains: 0.3}

sampling:
  failure_weight: 0.5
  novelty_weight: 0.1
  failure_cap: 4
  warm_up_seconds: 10
  ramp_seconds: 20
  alpha: 0.15

# Adds copies at other speeds, copies with the faults of a stream, and pairs joined by transitions.
augmentation: {retimed_share: 0.6, speed: [0.85, 1.25], streamed_share: 0.1, joins: 500}

world_model:
  samples: 24000000
  robots: 384
  rollout: 2
  normaliser_floor: 0.1
  activation: swish
  mirrored: true
  model_width: 320
  model_learning_rate: 0.0015
  model_warm_up: 300
  start_ticks: 100
  learning_rate: 0.0012
  critic_learning_rate: 0.001
  before_failure_share: 0.15

schedule:
  settling_share: 0.6
  last_rate_share: 0.05
