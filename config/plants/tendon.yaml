# The default transmission. docs/simulation.md explains each figure.
format: 1
cables:
  stiffness: 2.3
  damping: 0.004
  backlash: 0.03
  friction: 0.002
  load_friction: 0.03
delay_ms: 5
