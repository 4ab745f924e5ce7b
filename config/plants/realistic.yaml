# Nonlinear cables, geared drives and ordinary sensors. docs/simulation.md explains each figure.
format: 1
cables:
  stiffness: 2.3
  damping: 0.004
  backlash: 0.03
  friction: 0.002
  load_friction: 0.03
delay_ms: 5
cable_effects:
  stiffening: 0.4
  hysteresis: 0.1
  capstan_friction: 0.04
  ratio_variation: 0.08
  coupling_variation: 0.2
  creep: 0.15
  drift: 0.01
drive_effects:
  friction: 0.01
  load_friction: 0.03
  cogging: 0.003
  torque_error: 0.05
  velocity_filter_ms: 2.5
  torque_speed: [14.5, 22.7]
  jitter_ms: 10
sensor_effects:
  current_gain_error: 0.05
  current_offset: 0.005
  current_noise: 0.01
  current_filter_ms: 5
  velocity_filter_ms: 10
  encoder_error: 0.005
  encoder_bits: 12
  delay_ms: 2.5
  extra_joint_delay_ms: 2.5
