# Clips to judge a policy on. In each kind, the parameters that its comment names lie wholly outside
# their ranges in motions.yaml, which trains the shipped policy.
format: 1
kinds:
  # longer, with more sway
  stand: {seconds: [9, 10, 12], sway: [0.035, 0.04, 0.06]}
  # faster, with more twist
  gesture: {gestures: [2, 3, 4], move_time: [0.58, 0.62, 0.68], twist: [0.55, 0.6, 0.7]}
  # deeper and faster
  squat: {repeats: [1, 2, 3], depth: [0.39, 0.4, 0.43], move_time: [0.85, 0.9, 0.98], arms: [0.3, 1, 1]}
  # lower and faster
  bow: {repeats: [1, 2, 2], angle: [0.92, 1.0, 1.05], move_time: [0.78, 0.8, 0.88]}
  # longer and higher steps
  walk:
    {steps: [6, 12, 16], step_length: [0.49, 0.5, 0.54], step_time: [0.48, 0.56, 0.7],
     turn: [-0.15, 0, 0.15], lift: [0.125, 0.13, 0.15]}
  # further and faster
  turn: {angle: [3.2, 4, 4.7], step_time: [0.43, 0.45, 0.47], lift: [0.05, 0.07, 0.1]}
  # wider and slower
  side_step:
    {steps: [2, 3, 5], step_length: [0.29, 0.3, 0.34], step_time: [0.72, 0.75, 0.8],
     lift: [0.05, 0.07, 0.1]}
  # further and higher
  kick: {side: [0, 1, 1], reach: [0.71, 0.73, 0.76], height: [0.46, 0.5, 0.55], seconds: [1.3, 1.6, 2.2]}
  # larger and slower
  dance: {phrases: [3, 4, 5], beat: [0.72, 0.75, 0.8], size: [1.22, 1.3, 1.4]}
  # faster and lower
  wander:
    {steps: [8, 12, 14], step_length: [-0.2, 0.25, 0.48], step_time: [0.43, 0.45, 0.47],
     lift: [0.05, 0.08, 0.12], crouch: [0.13, 0.15, 0.18], size: [0.3, 0.8, 1.2]}
  # longer, with higher steps
  run:
    {speed: [2.1, 3.5, 5.0], seconds: [3.5, 4, 5], step_time: [0.3, 0.34, 0.38],
     turn: [-0.7, 0, 0.7], lift: [0.23, 0.25, 0.28]}
  # turning further, from a deeper crouch
  jump:
    {repeats: [1, 2, 4], height: [0.15, 0.2, 0.36], distance: [-0.25, 0.3, 0.9],
     angle: [1.25, 1.4, 1.57], depth: [0.31, 0.32, 0.35]}
  # more often and further
  hop:
    {repeats: [6, 6, 7], height: [0.06, 0.08, 0.16], distance: [0.52, 0.55, 0.6],
     angle: [-0.5, 0, 0.5], depth: [0.08, 0.11, 0.15]}
  # slower and further to the side
  snap_kick: {repeats: [1, 2, 3], angle: [0.9, 1.5, 1.9], outward: [0.75, 0.8, 1.0], seconds: [1.45, 1.5, 1.8]}
