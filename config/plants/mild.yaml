# Freshly tensioned cables.
format: 1
cables:
  stiffness: 4.0
  damping: 0.004
  backlash: 0.02
  friction: 0.001
  load_friction: 0.02
delay_ms: 5
