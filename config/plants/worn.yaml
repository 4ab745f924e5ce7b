# Stretched cables on dry pulleys.
format: 1
cables:
  stiffness: 1.5
  damping: 0.004
  backlash: 0.04
  friction: 0.004
  load_friction: 0.06
delay_ms: 5
