# PPO, sized for two cores. Its actor is that of cpu.yaml, so either recipe can go on from the other.
# The comments give the reasons for its differences from paper.yaml. Few were tried alone.
format: 1
# Physics is the largest cost, so its step is 10 ms and not 5. Policies are judged at 2.5 ms.
physics: {steps_per_tick: 2, solver_tolerance: 0.005}
compile: true
episode_seconds: 5

actor:
  # The networks are small because their update is the next largest cost.
  layers: [384, 256, 128]
  action_clip: 5
  overtravel: 0.4
  # With the paper's exploration and penalties, early reward is negative and falling at once pays.
  # So the noise, the first outputs, the entropy bonus and the three penalties are all smaller.
  initial_std: 0.3
  output_gain: 0.01
  observation:
    # The reference's past says little, so its history is short. Joints are seen as errors from the
    # reference, which is what a servo corrects. Without the torso's orientation error, the robot
    # could not keep a heading.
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

# One tick with these privileged terms is smaller than the paper's, and explains more of the return.
critic:
  layers: [256, 128, 128]
  observation:
    terms:
      - {name: ref_joint_pos, scale: [0.5]}
      - {name: ref_joint_vel, scale: [0.1]}
      - {name: ref_anchor_lin_vel}
      - {name: ref_feet_height, scale: [3]}
      - {name: anchor_orientation_error}
      - {name: imu_gravity, scale: [3]}
      - {name: imu_gyro}
      - {name: joint_pos_from_ref, scale: [3]}
      - {name: joint_vel, scale: [0.2]}
      - {name: last_action}
  privileged: [anchor_position_error, base_lin_vel, feet_heights, feet_errors, feet_velocities,
               com_velocity, balance_error, torso_com, conditions, ref_preview]

# The link and feet kernels are narrower than the paper's, which hardly tell a step from a shuffle.
rewards:
  anchor_position: {weight: 0.5, sigma: 0.3}
  anchor_orientation: {weight: 0.5, sigma: 0.4}
  anchor_linear_velocity: {weight: 1.0, sigma: 1.0}
  link_position: {weight: 1.0, sigma: 0.17}
  link_orientation: {weight: 1.0, sigma: 0.4}
  link_linear_velocity: {weight: 1.0, sigma: 0.58}
  link_angular_velocity: {weight: 1.0, sigma: 3.141592653589793}
  feet_position: {weight: 0.8, sigma: 0.17}
  base_orientation: {weight: 0.5, sigma: 0.5}
  base_linear_velocity: {weight: 0.5, sigma: 1.0}
  base_angular_velocity: {weight: 0.5, sigma: 3.141592653589793}
  action_smoothness: {weight: -0.2}
  joint_limit: {weight: -1}
  self_collision: {weight: -0.5}
  # The paper has no joint term, and its velocity kernels are too wide for the speed of a walk.
  joint_position: {weight: 1.5, sigma: 0.1}
  base_horizontal_velocity: {weight: 1.5, sigma: 0.2}
  feet_height: {weight: 1.0, sigma: 0.04}
  # This compares the capture point with the reference's, and so rewards a saving step at once.
  balance: {weight: 1.5, sigma: 0.15}
  # By this time the robot balances, but drags its feet and walks short.
  foot_drag: {weight: -40, after_samples: 10000000}
  base_lag: {weight: -4, after_samples: 10000000}

sampling:
  failure_weight: 0.5
  novelty_weight: 0.1
  failure_cap: 4
  warm_up_seconds: 10
  ramp_seconds: 20
  alpha: 0.15

augmentation: {retimed_share: 0.6, speed: [0.85, 1.25], streamed_share: 0.1, joins: 500}

ppo:
  samples: 42000000
  # Small batches give more updates for the samples. A third epoch gained nothing early on.
  robots: 384
  rollout: 16
  epochs: 2
  # Large steps learn and small ones settle, so the schedule lowers this towards the end.
  desired_kl: 0.015
  # A lower gamma and lam, and no value clipping, give less variance in small batches.
  gamma: 0.98
  lam: 0.9
  entropy_coefficient: 0.003
  clipped_value_loss: false
  # Without these two, a joint that generated clips hardly move gives huge inputs on real ones.
  weight_decay: 0.01
  normaliser_floor: 0.1
  activation: swish
  # Weights are tied left to right, so each sample teaches both sides. The robot must be symmetric.
  mirrored: true

schedule:
  # Randomisation starts weak, because standing comes first.
  first_strength: 0.3
  ramp_samples: 3000000
  settling_share: 0.25
  last_kl_share: 0.2
  last_entropy_share: 0.3
