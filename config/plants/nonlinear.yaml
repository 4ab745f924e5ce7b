# The cables of `realistic`, with ideal drives and sensors. docs/simulation.md explains each figure.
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
