# Every effect of `realistic`, at two to four times the size. docs/simulation.md explains each figure.
format: 1
cables:
  stiffness: 2.3
  damping: 0.004
  backlash: 0.03
  friction: 0.002
  load_friction: 0.03
delay_ms: 5
cable_effects:
  stiffening: 0.7
  hysteresis: 0.25
  capstan_friction: 0.1
  ratio_variation: 0.2
  coupling_variation: 0.4
  creep: 0.3
  drift: 0.03
drive_effects:
  friction: 0.022
  load_friction: 0.08
  cogging: 0.008
  torque_error: 0.15
  velocity_filter_ms: 5
  torque_speed: [4, 12]
  jitter_ms: 25
sensor_effects:
  current_gain_error: 0.15
  current_offset: 0.02
  current_noise: 0.03
  current_filter_ms: 20
  velocity_filter_ms: 25
  encoder_error: 0.015
  encoder_bits: 12
  delay_ms: 10
  extra_joint_delay_ms: 10
